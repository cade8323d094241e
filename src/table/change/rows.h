// Deletes and updates the rows that a filter selects. After a conflict, each starts again from the
// newest version.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "codecs/roaring.h"
#include "scan/scanner.h"
#include "table/commit/commit.h"

namespace wimble::table {

struct ChangedRows {
  TablePtr table;
  uint64_t row_count = 0;
};

// `description` is the filter as the transaction records it.
ChangedRows DeleteRows(const Table& table, const ExpressionPtr& filter,
                       const std::string& description, const RetryOptions& retry,
                       const StopToken& stop);
TablePtr DeleteAllRows(const Table& table, const StopToken& stop);

// The fragment without the rows that pass, not yet committed; nothing if none is left.
std::optional<FragmentEntry> DeleteFromFragment(Draft& draft, const FragmentEntry& fragment,
                                                const ExpressionPtr& filter, const StopToken& stop);
// The same for rows by their offsets in it.
std::optional<FragmentEntry> DeleteFromFragment(Draft& draft, const FragmentEntry& fragment,
                                                const Roaring& rows);

struct UpdateRequest {
  // Each is cast to its column's type, and sees the row's old values.
  std::vector<OutputColumn> values;
  ExpressionPtr filter;              // By default, every row.
  std::optional<DataFormat> format;  // By default, the table's.
  RetryOptions retry;
};

// The rows move to new fragments, with their IDs. If there are none, it makes no version.
ChangedRows UpdateRows(const Table& table, const UpdateRequest& request, const StopToken& stop);

}  // namespace wimble::table
