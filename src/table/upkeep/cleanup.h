// Removing old versions, and the files that only they need.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/stop_token.h"
#include "table/table.h"
#include "table/upkeep/file_uses.h"

namespace wimble::table {

struct CleanupOptions {
  // A version goes only if it meets all of these three that are given. If none is, `older_than` is
  // two weeks. The newest version always stays, as do tagged ones and those that branches began at.
  std::optional<std::chrono::microseconds> older_than;
  std::optional<uint64_t> retain_versions;
  std::optional<std::vector<uint64_t>> versions;

  // A file that no manifest names may belong to a writer still at work, so it stays for a week
  // unless this is set.
  bool delete_unverified = false;
  bool fail_if_tagged = true;  // If a version would go but for its tag.
  bool dry_run = false;
  std::optional<uint64_t> deletes_per_second;
  std::function<void(uint64_t files, uint64_t total)> progress;  // Called on the caller's thread.
};

struct RemovedFile {
  std::string path;  // From the line's folder.
  FileKind kind;
  uint64_t size_bytes = 0;
  bool unverified = false;  // No manifest named it.
};

struct CleanupReport {
  uint64_t newest_version = 0;
  std::vector<RemovedFile> files;  // In a dry run, those that would be.
  uint64_t failed_deletes = 0;
  // The branches that began at a version of this line, and that version.
  std::vector<std::pair<std::string, uint64_t>> branches;
};

// Works on one line, but spares whatever any line of the table needs. A manifest that cannot be
// read, or one that cannot be deleted, stops it before any other file goes.
CleanupReport CleanUp(const Line& line, const CleanupOptions& options, const StopToken& stop);

// Cleans up after a commit, if the table's config says that it is time. Never throws.
void CleanUpIfDue(const Table& committed);

}  // namespace wimble::table
