// Finds the rows of a table that an upsert's source matches. The source's keys are hashed, as many
// at a time as fit the budget, and the table's keys are scanned against them on all threads.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/read/table_scanner.h"
#include "table/upsert/keys.h"
#include "table/upsert/pair_condition.h"
#include "table/upsert/upsert.h"
#include "table/write/conform.h"

namespace wimble {
class KeyTable;
}

namespace wimble::table {

// What matching needs of some consecutive rows of the source.
struct SourcePart {
  std::vector<Array> keys;
  std::vector<Array> tested;  // For each input of the condition; empty if it is the target's.

  uint64_t row_count() const { return keys.front().length; }
};

// Pairs with equal keys, in order of address.
struct Matches {
  Vec<uint32_t> source_rows;  // Within the part.
  Vec<uint64_t> addresses;
  Bitmap passes;  // Whether each pair meets the condition.
};

class Matcher {
 public:
  // Throws InvalidArgumentError if the options do not fit the table and the source.
  Matcher(const Table& table, const Schema& source, const UpsertOptions& options);

  const std::vector<JoinKey>& keys() const { return keys_; }
  // The keys of a batch of the source, in the table's types.
  std::vector<Array> KeysOf(const Array& batch) const;

  // Takes whole batches. Returns nothing at the end.
  std::optional<SourcePart> ReadPart(BatchReader& source, const StopToken& stop) const;
  // Calls `visit` on this thread.
  void Match(const SourcePart& part, const StopToken& stop,
             FunctionRef<void(const Matches&)> visit) const;

  // "id = 7", for messages.
  std::string DescribeKey(const SourcePart& part, uint32_t row) const;
  std::string Explain() const;

 private:
  size_t ScanColumn(const std::string& name);
  const IndexEntry* FindIndex(const JoinKey& key) const;
  ExpressionPtr ListedKeys(const SourcePart& part) const;
  Matches MatchBatch(const SourcePart& part, const KeyTable& hashed, const Array& batch) const;

  TablePtr table_;
  bool use_index_;
  std::vector<JoinKey> keys_;
  std::optional<PairCondition> condition_;

  Schema key_schema_;  // The source's columns that hold keys.
  std::optional<Conformer> key_conformer_;
  std::vector<OutputColumn> scanned_;   // The addresses, and then what is read of the table.
  std::vector<size_t> scanned_keys_;    // Positions in that, for each key,
  std::vector<size_t> scanned_inputs_;  // and for each input of the condition.
};

}  // namespace wimble::table
