#pragma once

#include "table/table.h"

namespace wimble::table {

// Starts `target`, which must have no versions, as a copy of `source` that reaches its files
// through a base path. The first version has the number of the source's.
TablePtr CloneShallow(const Table& source, const Line& target);

}  // namespace wimble::table
