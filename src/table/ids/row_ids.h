// The IDs and lineage of a table's rows, wherever they are stored.
#pragma once

#include <memory>
#include <span>

#include "table/ids/row_id_index.h"
#include "table/ids/version_runs.h"
#include "table/table.h"

namespace wimble::table {

// Each has an entry for every physical row. Without stable IDs, a row's ID is its address.
std::shared_ptr<const RowIdSequence> RowIdsOf(const Table& table, const FragmentEntry& fragment);
std::shared_ptr<const VersionRuns> CreatedAtOf(const Table& table, const FragmentEntry& fragment);
std::shared_ptr<const VersionRuns> UpdatedAtOf(const Table& table, const FragmentEntry& fragment);

// Writes the address of the live row with each ID, or kNoAddress. The table's row ID index is built
// on first use.
void FindAddresses(const Table& table, std::span<const uint64_t> ids, uint64_t* addresses);
uint64_t FindAddress(const Table& table, uint64_t id);

}  // namespace wimble::table
