#include "table/draft.h"

#include <algorithm>

#include "io/distance.h"
#include "table/format/flags.h"

namespace wimble::table {

Draft::Draft(const Table& table) : table_(table.shared_from_this()) {
  CheckWritable(table.manifest());
}

Draft::~Draft() {
  for (const std::string& path : paths_) DeleteIfPossible(table_->folder(), path);
}

std::unique_ptr<OutputFile> Draft::Create(std::string_view path) {
  return Create(path, table_->home().durable);
}

std::unique_ptr<OutputFile> Draft::Create(std::string_view path, bool durable) {
  const Location& folder = table_->folder();
  // The name is random. Afar, a write that insists on a free one is awaited as a commit is.
  auto output = folder.store->Create(
      folder.Join(path), {.durable = durable, .replace = IsRemote(folder), .make_folders = true});
  const std::lock_guard guard(mutex_);
  paths_.emplace_back(path);
  return output;
}

void Draft::Write(std::string_view path, Bytes contents) {
  const std::unique_ptr<OutputFile> output = Create(path);
  output->Append(contents);
  output->Commit();
}

void Draft::Discard(std::string_view path) {
  if (const std::lock_guard guard(mutex_); std::ranges::count(paths_, path) == 0) return;
  const Location& folder = table_->folder();
  // The name may be wanted again. Afar it can be overwritten, and deleting may be forbidden.
  IsRemote(folder) ? DeleteIfPossible(folder, path) : folder.store->Delete(folder.Join(path));
  const std::lock_guard guard(mutex_);
  std::erase(paths_, path);
}

void Draft::Keep() {
  const std::lock_guard guard(mutex_);
  paths_.clear();
}

void DeleteIfPossible(const Location& folder, std::string_view path) noexcept {
  try {
    folder.store->Delete(folder.Join(path));
  } catch (...) {  // NOLINT(bugprone-empty-catch): no version names it, so cleanup will take it.
  }
}

}  // namespace wimble::table
