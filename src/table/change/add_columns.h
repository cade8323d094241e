// Adds columns to a table, or fields to its structs. No row moves.
#pragma once

#include <string>
#include <vector>

#include "table/change/streams.h"
#include "table/commit/commit.h"

namespace wimble::table {

// Writes values for the live rows of `fragments`, which `values` has in order, and returns those
// fragments with their new files and the table's fields with the new ones. A struct, or a list of
// structs, that the table has already gains fields; that column is written again whole.
op::Merge StageColumns(Draft& draft, FragmentEntries fragments, BatchReader& values,
                       const StopToken& stop);

// Values for StageColumns, from expressions. The stream borrows `stop`.
BatchReaderPtr ComputeColumns(const Table& table, FragmentEntries fragments,
                              std::vector<OutputColumn> columns, const StopToken& stop);

// These commit, for all the fragments.
TablePtr AddColumns(const Table& table, BatchReader& values, const StopToken& stop);
TablePtr AddNullColumns(const Table& table, const Schema& columns, const StopToken& stop);

// Gives each fragment a file of `fields`, for whose live rows `values` has what ColumnWriter takes.
void WriteColumnFiles(Draft& draft, FragmentEntries& fragments, const FieldList& fields,
                      BatchReader& values, const StopToken& stop);

}  // namespace wimble::table
