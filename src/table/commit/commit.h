// The one way in which a table changes. Writers take no lock: the next version belongs to whoever
// creates its manifest, and the others judge what landed, rebase and try for the one after.
#pragma once

#include <chrono>
#include <optional>

#include "base/function_ref.h"
#include "base/stop_token.h"
#include "table/draft.h"
#include "table/format/transaction.h"

namespace wimble::table {

// The change cannot land as it is, but may if it is worked out again from the newest version.
class RetryableConflict : public ConflictError {
 public:
  using ConflictError::ConflictError;
};

struct CommitOptions {
  StringMap properties;
  std::optional<std::string> uuid;  // By default, a new one.
  // How many races it may lose. Each is another writer's progress, so by default there is no limit.
  std::optional<uint64_t> max_retries;
};

// Commits an operation that was worked out from draft.table(), and returns the new version. The
// draft's files are kept if it lands, and also after CommitUnknownError.
TablePtr Commit(Draft& draft, Operation operation, const CommitOptions& options,
                const StopToken& stop);

struct RetryOptions {
  uint64_t retries = 10;
  std::chrono::nanoseconds timeout = std::chrono::seconds(30);  // No retry starts after it.
};

// Calls `change` with `table`, and with the newest version each time it throws RetryableConflict.
TablePtr RetryOnConflict(const Table& table, const RetryOptions& options, const StopToken& stop,
                         FunctionRef<TablePtr(const Table&)> change);

}  // namespace wimble::table
