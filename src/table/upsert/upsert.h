// Updates, inserts and deletes in one commit, by joining a source with the table on a key.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "expr/expression.h"
#include "query/spool.h"
#include "table/commit/commit.h"

namespace wimble::table {

enum class WhenMatched : uint8_t { kKeep, kUpdate, kDelete, kFail };

struct UpsertOptions {
  // Columns, or dotted paths through structs. By default, the table's primary key.
  std::vector<std::string> keys;

  WhenMatched when_matched = WhenMatched::kKeep;
  ExpressionPtr update_if;  // May be null. It reads `source.x` and `target.x`.
  bool insert_unmatched = false;
  bool delete_unmatched = false;  // The table's rows that no source row matches,
  ExpressionPtr delete_if;        // or only those that also pass this filter.

  bool use_index = true;
  std::optional<DataFormat> format;  // Of the new files. By default, the table's.
};

struct UpsertCounts {
  uint64_t inserted = 0;
  uint64_t updated = 0;
  uint64_t deleted = 0;
};

// The source may have only some of the table's columns: an updated row keeps the others, and an
// inserted one has nulls there. Updated rows move to the end of the table, in the source's order,
// and inserted ones follow. Two source rows that would change one row are InvalidArgumentError.
//
// Each attempt reads the source again.
TablePtr Upsert(const Table& table, const Spool& source, const UpsertOptions& options,
                const RetryOptions& retry, const StopToken& stop, UpsertCounts& counts);

// Throws InvalidArgumentError for what is wrong with the options whatever the source, so that the
// source need not be read first. They may still lack a clause.
void CheckUpsert(const Table& table, const UpsertOptions& options);

// One attempt, without its commit.
op::Update PrepareUpsert(Draft& draft, const Spool& source, const UpsertOptions& options,
                         const StopToken& stop, UpsertCounts& counts);

// What an upsert from a source of this schema would do, as indented text.
std::string ExplainUpsert(const Table& table, const Schema& source, const UpsertOptions& options);

}  // namespace wimble::table
