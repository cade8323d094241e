// A scan of the rows that are nearest to some vectors.
//
// The search reads only the vectors. The rows that it finds then pose as a small source with the
// table's columns and two more, whose values are fetched as an ordinary scan of it asks for them.
#pragma once

#include <string>

#include "index/neighbours.h"
#include "table/read/table_scanner.h"

namespace wimble::table {

inline constexpr std::string_view kDistanceColumn = "_distance";
inline constexpr std::string_view kQueryIndexColumn = "query_index";

struct Nearest {
  std::string column;  // Or a dotted path.
  index::VectorQuery query;
  bool prefilter = false;  // The filter applies ahead of the search, rather than to what it finds.
  // Each adds its column, unless the result has it already: the index first, the distance last.
  bool with_query_index = false;
  bool with_distance = true;
};

// Immutable and thread-safe.
class NearestPlan {
 public:
  // `columns` are all that a scan of the table may name, and `result` is the scan of what is found.
  // Throws InvalidArgumentError if the query does not fit the column.
  NearestPlan(TablePtr table, const TableScanOptions& options, const Schema& columns,
              ScanOptions result);

  // The scan as it would be if nothing were found.
  Scanner WithoutRows() const;
  // Searches the run's rows, and returns the scan of what it found.
  Scanner Search(const RunOptions& run) const;

  std::string Explain(const RunOptions& run) const;

 private:
  struct Found;

  Found Find(const RunOptions& run) const;

  TablePtr table_;
  std::shared_ptr<const Nearest> nearest_;
  TableScanner vectors_;    // And their addresses.
  TableScanOptions fetch_;  // For any one column.
  Schema schema_;
  ScanOptions result_;
};

}  // namespace wimble::table
