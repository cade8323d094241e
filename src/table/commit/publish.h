// The commit point: creating a manifest under a name that must be free.
#pragma once

#include "table/draft.h"
#include "table/format/transaction.h"

namespace wimble::table {

// Within _transactions/.
std::string TransactionFileName(const Transaction& transaction);

// Records the transaction, and publishes the manifest in the line of draft.table(). Returns null if
// another writer has taken the version. If it throws, nothing has landed, unless the error's code
// is kCommitUnknown.
TablePtr Publish(Draft& draft, Manifest manifest, const Transaction& transaction);

}  // namespace wimble::table
