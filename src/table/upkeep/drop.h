#pragma once

#include "base/stop_token.h"
#include "table/table.h"

namespace wimble::table {

// Deletes everything in the table's folder. Throws NotFoundError if there is nothing, and
// InvalidArgumentError if what is there is not a table. If it fails midway, it can be run again.
void DropTable(const HomePtr& home, const StopToken& stop);

}  // namespace wimble::table
