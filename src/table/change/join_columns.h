// Brings values to a table's rows by key, from rows that are held in memory. Each of their keys
// must be distinct, and a null key matches nothing.
#pragma once

#include <string>

#include "codecs/roaring.h"
#include "table/change/add_columns.h"

namespace wimble::table {

struct JoinKeys {
  std::string left;   // A column of the table, or _rowid or _rowaddr.
  std::string right;  // A column of the other rows.
};

// Values for StageColumns: the other columns of `right`, null where a row has no match. The stream
// borrows `stop`.
BatchReaderPtr JoinColumns(const Table& table, FragmentEntries fragments, BatchReader& right,
                           const JoinKeys& keys, const StopToken& stop);

struct UpdatedColumns {
  FragmentEntry fragment;
  std::vector<int32_t> fields;  // Those that its new file holds.
  Roaring rows;                 // The offsets of those that matched.
};

// Writes again the fragment's columns that `right` has, with its values in the rows that match.
UpdatedColumns StageColumnUpdate(Draft& draft, const FragmentEntry& fragment, BatchReader& right,
                                 const JoinKeys& keys, const StopToken& stop);

}  // namespace wimble::table
