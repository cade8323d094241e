#pragma once

#include "file/verify.h"
#include "table/table.h"

namespace wimble::table {

// Reads the payload of each of the fragment's blobs, except those that lie outside the table. Calls
// `report` once for each column and file with a bad one. The data files must be sound.
void VerifyBlobs(const Table& table, const FragmentEntry& fragment, const StopToken& stop,
                 FunctionRef<void(const Location& file, Problem)> report);

}  // namespace wimble::table
