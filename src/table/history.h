// Finding and opening the versions of a line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/stop_token.h"
#include "table/format/transaction.h"
#include "table/table.h"

namespace wimble::table {

struct VersionName {
  uint64_t version = 0;
  ManifestNaming naming = ManifestNaming::kDescending;

  // Nothing for any other file of _versions/, detached commits included.
  static std::optional<VersionName> Parse(std::string_view file_name);
  std::string ToPath() const;  // From the line's folder.
};

// Oldest first. Cleanup leaves gaps.
std::vector<VersionName> ListVersions(const Line& line);
std::optional<VersionName> FindLatest(const Line& line);

// These throw NotFoundError if there is no such table or version.
TablePtr OpenLatest(const Line& line);
TablePtr OpenVersion(const Line& line, uint64_t version);
TablePtr OpenVersion(const Line& line, VersionName name);
// The newest version that was made at or before the time.
TablePtr OpenAsOf(const Line& line, int64_t timestamp_nanos, const StopToken& stop);
// The newest version of its line, which is `table` itself if nothing has landed since.
TablePtr Refresh(const Table& table);

// Whether the store still has this very version, and not one of a table that has taken its place.
// Nothing if it has no version of that number.
std::optional<bool> IsStillStored(const Table& table);

// For whatever is about to refer to its files. Throws NotFoundError if cleanup has removed it.
void RequireStillStored(const Table& table);

// What is settled when a table is made.
struct NewTableOptions {
  DataFormat format;
  bool stable_row_ids = false;
  ManifestNaming naming = ManifestNaming::kDescending;
};
// The newest version or, if there is no table, version 0, on which an Overwrite makes one.
TablePtr OpenOrPrepare(const Line& line, const NewTableOptions& options);

// Nothing if the version's writer recorded none.
std::optional<Transaction> ReadTransaction(const Table& table);

struct VersionSummary {
  uint64_t version = 0;
  int64_t timestamp_nanos = 0;
  uint64_t manifest_size = 0;
  uint64_t fragments = 0;
  uint64_t rows = 0;  // Live ones.
  uint64_t deleted_rows = 0;
  uint64_t data_files = 0;
  uint64_t data_bytes = 0;
  uint64_t deletion_files = 0;
};
// Leaves out any that cleanup has removed.
std::vector<VersionSummary> SummarizeVersions(const Line& line, std::span<const uint64_t> versions,
                                              const StopToken& stop);

}  // namespace wimble::table
