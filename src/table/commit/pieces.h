#pragma once

#include "base/stop_token.h"
#include "table/format/transaction.h"
#include "table/table.h"

namespace wimble::table {

// For an operation that a caller has put together from fragments written elsewhere. Throws
// InvalidArgumentError if, applied to `base`, it would attach data to the wrong fields, lose a
// column's data or bring deleted rows back. It reads the metadata of each file that is new.
void CheckPieces(const Table& base, const Operation& operation, const StopToken& stop);

// A fragment of the one data file at this path, whose columns are matched to the table's by name.
// Throws InvalidArgumentError if the table lacks one of them, or gives it another type.
FragmentEntry DescribeDataFile(const Table& table, std::string path, std::optional<uint32_t> base);

}  // namespace wimble::table
