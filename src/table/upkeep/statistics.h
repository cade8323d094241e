// Where a version's rows and bytes are.
#pragma once

#include <vector>

#include "base/stop_token.h"
#include "table/table.h"

namespace wimble::table {

// Opens a file only if the manifest gives no size for it.
uint64_t CountDataBytes(const Table& table, const FragmentEntry& fragment);

struct FragmentStatistics {
  uint64_t id = 0;
  uint64_t physical_rows = 0;
  uint64_t deleted_rows = 0;
  uint64_t data_files = 0;
  uint64_t data_bytes = 0;
};
std::vector<FragmentStatistics> MeasureFragments(const Table& table, const StopToken& stop);

struct FieldStatistics {
  int32_t id = 0;
  size_t column = 0;  // The position of the column that it is, or lies within.
  // Without its children's, except that a Vortex file counts a whole column as its top field.
  uint64_t size_bytes = 0;
};
// For each field of the schema, parents first. Reads the metadata of every data file.
std::vector<FieldStatistics> MeasureFields(const Table& table, const StopToken& stop);

}  // namespace wimble::table
