#pragma once

#include "table/format/transaction.h"
#include "table/table.h"

namespace wimble::table {

// The manifest that follows `latest` once the operation is done, with IDs and lineage given out,
// and indexes and flags kept true. It names no transaction yet. Throws InvalidArgumentError if the
// operation does not fit the table.
Manifest Apply(const Table& latest, const Operation& operation);

// Gives the rows that an update moves the created_at that they have in `table`, where it is
// missing.
void CarryCreatedAt(const Table& table, op::Update& update);

int64_t NowNanos();

}  // namespace wimble::table
