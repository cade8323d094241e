// The commit point: creating a manifest under a name that must be free.
#pragma once

#include "table/draft.h"
#include "table/format/transaction.h"

namespace wimble::table {

// Within _transactions/.
std::string TransactionFileName(const Transaction& transaction);

// The same, from the table's folder.
std::string TransactionPath(const Transaction& transaction);

// Writes the transaction's file, and returns its contents. While no manifest names that file,
// cleanup frees no name that the commit might take.
Buffer Record(Draft& draft, const Transaction& transaction);

// Publishes the manifest in the line of draft.table(). Returns null, and discards the record, if
// another writer has taken the version. If it throws, nothing has landed, unless the error's code
// is kCommitUnknown.
TablePtr Publish(Draft& draft, Manifest manifest, const Transaction& transaction,
                 const Buffer& record);

// For a version that an earlier call published, but may have failed to sync. If it throws, the
// error's code is kCommitUnknown.
void SyncPublished(const Table& landed);

}  // namespace wimble::table
