#include "table/commit/publish.h"

#include <algorithm>

#include "base/interleave.h"
#include "io/distance.h"
#include "table/history.h"

namespace wimble::table {
namespace {

// A larger one is only in its own file, as every reader of the manifest would pay for it.
constexpr size_t kMaxInlineTransaction = size_t{20} << 20;

[[noreturn]] void ThrowOutcomeUnknown(const Table& next, std::string_view cause) {
  throw Error(ErrorCode::kCommitUnknown, Format("{}: version {} may or may not have been made: {}",
                                                next.folder().uri(), next.version(), cause));
}

Location ManifestOf(const Table& table) {
  return table.folder().Child(VersionName{table.version(), table.naming()}.ToPath());
}

// Nothing if the name is free.
std::optional<bool> IsOurs(const Table& next) {
  try {
    return IsStillStored(next);
  } catch (const std::exception& error) {
    ThrowOutcomeUnknown(next, error.what());
  }
}

// Whether the manifest is ours. A store may fail, or report a rival, after its own request landed.
bool CreateManifest(const Table& next) {
  const Location file = ManifestOf(next);
  const std::unique_ptr<OutputFile> output = file.store->Create(
      file.path, {.durable = next.home().durable, .replace = false, .make_folders = true});
  output->Append(next.manifest().file.bytes());
  try {
    output->Commit();
    return true;
  } catch (const ConflictError&) {
    return IsOurs(next).value_or(false);
  } catch (const std::exception& error) {
    const auto* typed = dynamic_cast<const Error*>(&error);
    if (typed != nullptr && typed->code() == ErrorCode::kCommitUnknown) throw;
    const std::optional<bool> is_ours = IsOurs(next);
    if (!is_ours) throw;
    // Others can see it, but it may be the sync that failed.
    if (*is_ours && next.home().durable) ThrowOutcomeUnknown(next, error.what());
    return *is_ours;
  }
}

// A name is free also when pylance's cleanup has removed its version, and a manifest made there is
// never seen. Cleanup goes from the oldest, so this can have happened only if the one before is
// gone.
bool JoinedHistory(const Table& next) {
  const Location& folder = next.folder();
  try {
    folder.store->Open(folder.Join(VersionName{next.version() - 1, next.naming()}.ToPath()));
    return true;
  } catch (const NotFoundError&) {  // NOLINT(bugprone-empty-catch): the rare case follows.
  } catch (const Error&) {
    return true;  // The store has acknowledged the commit, and gives no sign against it.
  }
  const TablePtr latest = OpenLatest(next.line());
  if (latest->version() == next.version()) return true;
  // Only this commit's descendants can have its newest fragment, if it made one.
  const FragmentList& ours = next.fragments();
  const auto found =
      ours.empty() ? std::nullopt : latest->fragments().Find(ours[ours.size() - 1].id);
  const FragmentEntry newest = found ? ours.Entry(ours.size() - 1) : FragmentEntry();
  if (newest.files.empty() ||
      AsText(next.manifest().transaction.bytes()).find(newest.files[0].path) == std::string::npos) {
    throw ConflictError("cleanup removed the version before it meanwhile");
  }
  return std::ranges::count(latest->fragments().Entry(*found).files, newest.files[0].path,
                            &DataFileEntry::path) != 0;
}

bool Land(const Table& next, bool has_predecessor) {
  if (!CreateManifest(next)) return false;
  try {
    if (!has_predecessor || JoinedHistory(next)) return true;
  } catch (const std::exception& error) {
    ThrowOutcomeUnknown(next, error.what());
  }
  DeleteIfPossible(next.folder(), VersionName{next.version(), next.naming()}.ToPath());
  return false;
}

}  // namespace

std::string TransactionFileName(const Transaction& transaction) {
  return Format("{}-{}.txn", transaction.read_version, transaction.uuid);
}

std::string TransactionPath(const Transaction& transaction) {
  return "_transactions/" + TransactionFileName(transaction);
}

Buffer Record(Draft& draft, const Transaction& transaction) {
  Buffer record = Buffer::Own(transaction.Serialize());
  // Older writers know only the file. Beside an inline copy it need not survive a crash, but the
  // first may make the table's own folder, which must.
  const Table& base = draft.table();
  const bool durable =
      base.home().durable && (record.size() > kMaxInlineTransaction || !base.exists());
  const std::unique_ptr<OutputFile> output = draft.Create(TransactionPath(transaction), durable);
  output->Append(record.bytes());
  output->Commit();
  return record;
}

TablePtr Publish(Draft& draft, Manifest manifest, const Transaction& transaction,
                 const Buffer& record) {
  const Table& base = draft.table();
  manifest.transaction = record.size() <= kMaxInlineTransaction ? record : Buffer();
  manifest.transaction_file = TransactionFileName(transaction);
  // Whatever can fail comes before the commit point, and what would not parse never gets there.
  auto next = std::make_shared<const Table>(
      base.line(), Manifest::Parse(manifest.Serialize(base.memory()), false), base.naming());

  try {
    const bool is_detached = next->version() > INT64_MAX;
    bool has_landed = false;
    WithoutStop([&] { has_landed = Land(*next, base.exists() && !is_detached); });
    if (has_landed) {
      draft.Keep();
      return next;
    }
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCommitUnknown) draft.Keep();
    throw;
  }
  draft.Discard(TransactionPath(transaction));
  return nullptr;
}

// A store syncs a file only as it writes it, so the manifest takes its own place. That is safe only
// for the newest, which cleanup never removes; the commit after any other has synced their folder.
// Syncing the folder alone would not do: a host's store has no such call.
void SyncPublished(const Table& landed) {
  const Location file = ManifestOf(landed);
  if (!landed.home().durable || IsRemote(file)) return;
  try {
    const std::unique_ptr<OutputFile> output = file.store->Create(file.path, {});
    output->Append(landed.manifest().file.bytes());
    if (Refresh(landed).get() == &landed) output->Commit();
  } catch (const std::exception& error) {
    ThrowOutcomeUnknown(landed, error.what());
  }
}

}  // namespace wimble::table
