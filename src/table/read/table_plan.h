// A table's scan as a plain one, and what must be done before and after it.
#pragma once

#include <optional>

#include "query/sort.h"
#include "table/index/nearest.h"
#include "table/read/table_fragments.h"
#include "table/read/top_rows.h"

namespace wimble::table {

// Immutable and thread-safe.
class TablePlan {
 public:
  TablePlan(TablePtr table, TableScanOptions options);

  const Table& table() const { return *fragments_.table; }
  const ScannedRows& rows() const { return *fragments_.rows; }
  const TableScanOptions& options() const { return options_; }
  const Schema& schema() const { return schema_; }

  // Counts slots. For an ordering, it also returns the keys, after the result's columns.
  const Scanner& scanner() const { return scanner_.value(); }
  std::span<const SortKey> sort_keys() const { return sort_keys_; }
  // Whether the result is simply the rows at PositionsOf, in some order.
  bool passes_every_row() const { return !options_.filter && !options_.nearest; }

  // The positions that a run covers; and the same less the offset and the limit, if it is certain
  // which those leave.
  RowRange RangeOf(const RunOptions& run) const;
  RowRange PositionsOf(const RunOptions& run) const;
  // The same run, for scanner().
  RunOptions InSlots(const RunOptions& run) const { return InSlots(PositionsOf(run), run); }
  RunOptions InSlots(RowRange positions, const RunOptions& run) const;

  // Searches indexes and vectors, and returns the scan that then gives the run's rows.
  std::pair<Scanner, RunOptions> Start(const RunOptions& run) const;
  void SearchIndexes(const RunOptions& run) const;
  const std::optional<NearestPlan>& nearest() const { return nearest_; }

  // If present, it gives the same rows sooner.
  const std::optional<TopRows>& top_rows() const { return top_rows_; }

  // What happens before and after the scan, as lines to put above its own.
  std::string Describe() const;

 private:
  RowRange Checked(RowRange positions) const;

  TableScanOptions options_;
  TableFragments fragments_;
  std::vector<SortKey> sort_keys_;
  std::optional<Scanner> scanner_;
  std::optional<NearestPlan> nearest_;
  std::optional<TopRows> top_rows_;
  Schema schema_;
};

}  // namespace wimble::table
