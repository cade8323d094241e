// The columns that say where a row is and where it came from.
#pragma once

#include <array>

#include "table/read/derived_columns.h"
#include "table/read/table_scanner.h"

namespace wimble::table {

enum class SystemColumn : uint8_t { kRowId, kRowAddress, kRowOffset, kCreatedAt, kUpdatedAt };

// By SystemColumn.
inline constexpr std::array kSystemColumnNames{kRowIdColumn, kRowAddressColumn, kRowOffsetColumn,
                                               kCreatedAtColumn, kUpdatedAtColumn};

// With `marks_deleted`, the ID and the address of a deleted row are null.
ColumnPtr OpenSystemColumn(const Table& table, const FragmentEntry& fragment, SystemColumn which,
                           bool marks_deleted);

}  // namespace wimble::table
