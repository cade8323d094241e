#include "table/commit/commit.h"

#include <thread>

#include "base/random.h"
#include "table/commit/apply.h"
#include "table/commit/conflicts.h"
#include "table/commit/publish.h"
#include "table/format/flags.h"
#include "table/history.h"
#include "table/upkeep/cleanup.h"

namespace wimble::table {
namespace {

using std::chrono::nanoseconds;

// Sleeps for a random time below `span`, so that rivals fall out of step.
void BackOff(nanoseconds span, const StopToken& stop) {
  constexpr nanoseconds kPollEvery = std::chrono::milliseconds(20);
  for (nanoseconds left(RandomBits() % (span.count() + 1)); left.count() > 0; left -= kPollEvery) {
    stop.Poll();
    std::this_thread::sleep_for(std::min(left, kPollEvery));
  }
}

// Judges what has landed since `known`. Returns the newest version, or one that `transaction` made.
TablePtr CatchUp(const Table& base, TablePtr known, const Transaction& transaction,
                 const StopToken& stop) {
  const Operation& ours = transaction.operation;
  TablePtr latest = Refresh(*known);
  if (latest == known) return known;
  const std::string uri = base.folder().uri();
  if (!base.exists()) throw ConflictError("{}: another writer has just made a table there", uri);
  if (latest->version() <= known->version() || IsStillStored(*known) == false) {
    throw ConflictError("{}: the table has been replaced since it was opened", uri);
  }
  CheckWritable(latest->manifest());
  bool after_gap = false;
  for (uint64_t version = known->version() + 1; version <= latest->version(); ++version) {
    stop.Poll();
    TablePtr landed = latest;
    try {
      if (version < latest->version()) landed = OpenVersion(base.line(), {version, base.naming()});
    } catch (const NotFoundError&) {
      // It is not worth asking for each version of a long gap.
      if (std::exchange(after_gap, true)) continue;
      const std::vector<VersionName> names = ListVersions(base.line());
      const auto next = std::ranges::upper_bound(names, version, {}, &VersionName::version);
      if (next != names.end()) version = std::min(next->version, latest->version()) - 1;
      continue;
    }
    if (landed->manifest().transaction_file == TransactionFileName(transaction)) return landed;
    if (std::exchange(after_gap, false)) CheckAcrossGap(base, ours, *landed);
    CheckConflict(base, ours, *landed);
  }
  return latest;
}

}  // namespace

TablePtr Commit(Draft& draft, Operation operation, const CommitOptions& options,
                const StopToken& stop) {
  const Table& base = draft.table();
  if (!base.exists() && !std::holds_alternative<op::Overwrite>(operation)) {
    throw NotFoundError("{}: no table was found there", base.folder().uri());
  }
  if (base.version() > INT64_MAX) {
    throw InvalidArgumentError("version {} is detached, so only a detached commit can follow it",
                               base.version());
  }
  if (auto* update = std::get_if<op::Update>(&operation)) CarryCreatedAt(base, *update);
  const Uuid uuid = options.uuid ? Uuid::Parse(*options.uuid) : Uuid::Random();
  Transaction transaction{base.version(), uuid.ToString(), options.properties,
                          std::move(operation)};

  TablePtr known = base.shared_from_this();
  const auto is_ours = [&](const Table& table) {
    return table.manifest().transaction_file == TransactionFileName(transaction);
  };
  const auto adopt = [&](TablePtr landed) {
    draft.Keep();
    SyncPublished(*landed);
    return landed;
  };
  for (uint64_t lost = 0;;) {
    stop.Poll();
    const auto start = std::chrono::steady_clock::now();
    if (options.uuid) {  // An earlier call may have landed, or got as far as its record.
      if (TablePtr landed = CatchUp(base, known, transaction, stop); is_ours(*landed)) {
        return adopt(std::move(landed));
      }
      DeleteIfPossible(base.folder(), TransactionPath(transaction));
    }
    // The record comes first, so that it holds cleanup off any version that this has not seen.
    const Buffer record = Record(draft, transaction);
    TablePtr latest = CatchUp(base, known, transaction, stop);
    if (is_ours(*latest)) return adopt(std::move(latest));
    if (latest != known) {
      Rebase(draft, *std::exchange(known, latest), *latest, transaction.operation);
      if (transaction.Serialize() != AsText(record.bytes())) {
        draft.Discard(TransactionPath(transaction));
        continue;
      }
    }
    if (TablePtr next =
            Publish(draft, Apply(*latest, transaction.operation), transaction, record)) {
      CleanUpIfDue(*next);
      return next;
    }
    // A name that is taken, though not by a version, would stay so for ever.
    if (Refresh(*latest) == latest) {
      throw StorageError("{}: something other than a manifest has the name of version {}",
                         base.folder().uri(), latest->version() + 1);
    }
    if (lost++ == options.max_retries) {
      throw ConflictError("{}: other writers got there first {} times", base.folder().uri(), lost);
    }
    const nanoseconds attempt = std::chrono::steady_clock::now() - start;
    BackOff(
        std::min<nanoseconds>(attempt * std::min<uint64_t>(lost - 1, 4), std::chrono::seconds(1)),
        stop);
  }
}

TablePtr RetryOnConflict(const Table& table, const RetryOptions& options, const StopToken& stop,
                         FunctionRef<TablePtr(const Table&)> change) {
  const auto first_start = std::chrono::steady_clock::now();
  TablePtr current = table.shared_from_this();
  for (uint64_t retries = 0;; ++retries) {
    const auto start = std::chrono::steady_clock::now();
    try {
      return change(*current);
    } catch (RetryableConflict& conflict) {
      const auto now = std::chrono::steady_clock::now();
      const nanoseconds time_left = options.timeout - (now - first_start);
      if (retries == options.retries || time_left.count() <= 0) {
        if (retries != 0) conflict.AddContext(Format("after {} retries", retries));
        throw;
      }
      // The first retry does not wait: most often the handle was merely out of date.
      const nanoseconds attempt = std::max<nanoseconds>(now - start, std::chrono::milliseconds(1));
      BackOff(
          std::min(attempt * ((int64_t{1} << std::min<uint64_t>(retries, 8)) - 1), time_left / 4),
          stop);
    }
    current = Refresh(*current);
  }
}

}  // namespace wimble::table
