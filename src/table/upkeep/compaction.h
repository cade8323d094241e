// Rewriting small fragments, and those with many deleted rows, as fragments of a good size.
//
// A table's rows are in order of fragment ID, and a new fragment's ID is above all the others. So
// to keep the order, the commit also gives new IDs to the fragments that follow a rewritten one.
// Their data files stay as they are.
//
//   before    0 1 [2 3 4] 5 6
//   after     0 1 [7]     8 9        8 and 9 have the files of 5 and 6
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "table/commit/commit.h"

namespace wimble::table {

// Whatever is not given comes from the table's config under "lance.compaction.", or is a default.
struct CompactionOptions {
  std::optional<uint64_t> target_rows_per_fragment;  // 2^20. One with fewer is small,
  std::optional<uint64_t> min_bytes_per_file;        // unless it has this many: 95% of the next.
  std::optional<uint64_t> max_bytes_per_file;
  std::optional<bool> materialize_deletions;              // By default, a fragment is rewritten
  std::optional<double> materialize_deletions_threshold;  // once over a tenth of it is deleted.

  // A plan ends ahead of the task that would pass one of these.
  std::optional<uint64_t> max_source_fragments;
  std::optional<uint64_t> max_source_rows;
  std::optional<uint64_t> max_source_bytes;
  bool always_one_task = false;

  // These keep their IDs too, so rows that are rewritten ahead of one move behind it.
  std::vector<uint64_t> excluded_fragments;
  // Otherwise rewritten rows move to the end, and all the other rows keep their addresses.
  bool keep_row_order = true;
  std::optional<DataFormat> format;  // Of the new files. By default, the table's.
};

// Neighbouring fragments to rewrite together, and in the end what they became.
struct CompactionTask {
  uint64_t read_version = 0;
  FragmentEntries fragments;
  uint64_t max_rows = 0;  // This and the next two are of each new file.
  uint64_t max_bytes = 0;
  DataFormat format;
  bool keep_row_order = true;

  // Set by ExecuteCompaction.
  FragmentEntries written;
  std::string written_types;  // As LeafTypes gives them.

  // For passing between processes. Throws CorruptError.
  static CompactionTask Parse(const Buffer& message);
  std::string Serialize() const;
};

struct CompactionMetrics {
  uint64_t fragments_removed = 0;
  uint64_t fragments_added = 0;
  uint64_t files_removed = 0;  // Deletion files too.
  uint64_t files_added = 0;

  static CompactionMetrics Of(std::span<const CompactionTask> executed);
};

// A task's fragments have changed since it read them, by more than deletions.
class StaleCompaction : public ConflictError {
 public:
  using ConflictError::ConflictError;
};

std::vector<CompactionTask> PlanCompaction(const Table& table, const CompactionOptions& options);

// draft.table() must be the version that the task was planned from. Calls `progress`, if there is
// one, with the number of rows that each step adds.
void ExecuteCompaction(Draft& draft, CompactionTask& task, const StopToken& stop,
                       const std::function<void(uint64_t rows)>& progress = {});

// Lands on the newest version, as two commits: one reserves the IDs. Rows that were deleted or
// updated since the tasks read them are deleted from the new fragments. The tasks of one plan may
// be committed in any number of calls.
TablePtr CommitCompaction(const Table& table, std::span<const CompactionTask> executed,
                          const StopToken& stop);

// All three steps, which start again if the tasks turn stale. With nothing to do it commits
// nothing.
TablePtr Compact(const Table& table, const CompactionOptions& options, const StopToken& stop,
                 CompactionMetrics& metrics,
                 const std::function<void(uint64_t rows, uint64_t total)>& progress = {});

// Tells whether the field IDs in a data file still mean what they did.
std::string LeafTypes(const FieldList& fields);

}  // namespace wimble::table
