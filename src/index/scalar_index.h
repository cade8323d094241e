// Indexes of one column, in Lance's layouts. They know nothing of tables: an index gives back the
// numbers that it was built with, be they addresses or row IDs.
#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "array/predicate.h"
#include "index/index_file.h"

namespace wimble::index {

struct Query {
  const Predicate& predicate;  // On the column, of the type that the index was opened with.
  // The index declines, if it can tell that it would do more than fetching this many rows.
  uint64_t budget_rows;
  Memory& memory;
  const StopToken& stop;
};

using Statistics = std::vector<std::pair<std::string, std::variant<uint64_t, std::string>>>;

// Immutable and thread-safe. Damage gives CorruptError.
class ScalarIndex {
 public:
  explicit ScalarIndex(IndexFile head) : head_(std::move(head)) {}
  virtual ~ScalarIndex() = default;

  // The file that opening it reads.
  const IndexFile& head() const { return head_; }
  virtual uint64_t size_bytes() const = 0;
  virtual Statistics Describe() const = 0;
  virtual std::optional<uint64_t> block_rows() const { return std::nullopt; }

  // All the rows that match, and perhaps others; or nothing, if it declines.
  virtual std::optional<Postings> Search(const Query& query) const = 0;

  // If its writer may have misplaced rows, the addresses that it claims to describe. It is right
  // about a fragment whose rows are all among them.
  virtual std::optional<Postings> DoubtfulSpan() const { return std::nullopt; }

 private:
  IndexFile head_;
};

// What there is to know of one kind of index.
struct IndexKind {
  std::string_view name;    // As its type URL has it.
  int32_t version;          // The newest for a table without stable row IDs.
  int32_t address_version;  // The first that holds addresses even with them, and the newest of all.
  std::string_view block_option;  // What users call BuildOptions::block_rows, if it applies.
  uint64_t default_block_rows;

  // These take the plain type of the column.
  bool (*accepts)(const Type& type);
  std::unique_ptr<const ScalarIndex> (*open)(const Folder& folder, const TypePtr& type);
  // Each batch has the column, and then the rows' addresses, which rise.
  std::vector<WrittenFile> (*build)(std::unique_ptr<BatchReader> rows, const BuildOptions& options);
};

extern const IndexKind kBTree;
extern const IndexKind kBitmap;
extern const IndexKind kLabelList;
extern const IndexKind kZoneMap;

// Whatever the case, and with or without underscores. Null for any other.
const IndexKind* FindKind(std::string_view name);

}  // namespace wimble::index
