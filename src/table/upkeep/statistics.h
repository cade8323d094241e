// Where a version's rows and bytes are.
#pragma once

#include <map>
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

// The bytes that each field of the schema takes in the data files, without its children's, by ID.
// In a Vortex file, a whole column's count as its top field's. Reads every file's metadata.
std::map<int32_t, uint64_t> MeasureFields(const Table& table, const StopToken& stop);

}  // namespace wimble::table
