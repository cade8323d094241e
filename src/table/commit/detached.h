// Versions outside a table's history. Each has a random number whose top bit is set, is never the
// newest, and is found only by that number.
#pragma once

#include "table/commit/commit.h"

namespace wimble::table {

// Applies the operation to draft.table() itself, whatever has landed since.
TablePtr CommitDetached(Draft& draft, Operation operation, const CommitOptions& options);

}  // namespace wimble::table
