#pragma once

#include "base/stop_token.h"
#include "table/table.h"

namespace wimble::table {

// Starts `target`, which must have no versions, as a copy of `source` that reaches its files
// through a base path. The first version has the number of the source's.
TablePtr CloneShallow(const Table& source, const Line& target);

// The same with its own copy of each data file, blob sidecar, deletion file and index.
TablePtr CloneDeep(const Table& source, const Line& target, const StopToken& stop);

}  // namespace wimble::table
