// Scans and takes over one version of a table.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codecs/roaring.h"
#include "scan/scanner.h"
#include "table/table.h"

namespace wimble::table {

// Columns of uint64 that every table has for projections, filters and orderings.
inline constexpr std::string_view kRowIdColumn = "_rowid";
inline constexpr std::string_view kRowAddressColumn = "_rowaddr";
inline constexpr std::string_view kRowOffsetColumn = "_rowoffset";  // Among the table's live rows.
inline constexpr std::string_view kCreatedAtColumn = "_row_created_at_version";
inline constexpr std::string_view kUpdatedAtColumn = "_row_last_updated_at_version";

struct Ordering {
  std::string column;  // Or a dotted path. It need not be in the result.
  bool ascending = true;
  bool nulls_first = false;
};

// How blob columns are returned.
enum class BlobHandling : uint8_t { kDescriptors, kPayloads };

// Positions, in `row_range` and in takes, count the live rows of the scanned fragments.
struct TableScanOptions : ScanOptions {
  // By default, the table's. These are read in the order given, and need not be committed.
  std::optional<std::vector<FragmentEntry>> fragments;
  bool use_scalar_index = true;
  // Scans only the rows that a vector search finds, nearest first. See table/index/nearest.h.
  std::shared_ptr<const struct Nearest> nearest;

  // Deleted rows then count as live ones, but their _rowid and _rowaddr are marked as null.
  bool include_deleted_rows = false;
  // Each puts its column at the end, unless an expression has that name.
  bool with_row_id = false;
  bool with_row_address = false;

  std::vector<Ordering> order_by;  // A stable sort, ahead of the offset and the limit.
  bool strict_batch_size = false;  // Every batch but the last has exactly batch_size rows.

  BlobHandling blobs = BlobHandling::kDescriptors;
  // Returns JSON columns as the JSONB that is stored, for a caller that writes the rows again.
  // Expressions still see text.
  bool keep_jsonb = false;
};

// For a run that ends while `stop` is still there.
inline RunOptions RunUntil(const StopToken& stop) {
  return {.stop = {std::shared_ptr<void>(), &stop}};
}

// A prepared scan, with the promises of Scanner. Preparing one opens no file.
class TableScanner {
 public:
  // Throws InvalidArgumentError if the options do not fit the table.
  TableScanner(TablePtr table, TableScanOptions options);

  const Schema& schema() const;
  uint64_t row_count() const;  // The number of positions.

  // A batch may hold rows of several fragments.
  std::unique_ptr<BatchReader> Read(const RunOptions& run = {}) const;
  std::vector<Array> ReadAll(const RunOptions& run = {}) const;
  uint64_t Count(const RunOptions& run = {}) const;

  // Rows in the order given, with repeats, as batches that have left the budget. The scanner must
  // have no filter, range, offset, limit or ordering.
  std::vector<Array> Take(std::span<const uint64_t> positions, const RunOptions& run = {}) const;
  // These leave out the rows that are deleted or do not exist.
  std::vector<Array> TakeAddresses(std::span<const uint64_t> addresses,
                                   const RunOptions& run = {}) const;
  std::vector<Array> TakeIds(std::span<const uint64_t> ids, const RunOptions& run = {}) const;

  // Ranges of positions that partition the scanner's rows, each of which one thread scans alone.
  std::vector<RowRange> Splits(const RunOptions& run = {}) const;

  std::string Explain(const RunOptions& run = {}) const;
  std::string Analyze(const RunOptions& run = {}) const;

 private:
  std::shared_ptr<const class TablePlan> plan_;
};

// The table's columns as a scan with these options returns them.
Schema ResultSchema(const Table& table, BlobHandling blobs = BlobHandling::kDescriptors);
// The same, but with blobs as they are written.
Schema DeclaredSchema(const Table& table);

}  // namespace wimble::table
