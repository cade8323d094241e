#include <algorithm>
#include <set>

#include "table/deletions.h"
#include "table/format/flags.h"
#include "table/settings.h"
#include "table/upkeep/compaction.h"
#include "table/upkeep/statistics.h"
#include "table/write/fragment_writer.h"

namespace wimble::table {
namespace {

constexpr double kDefaultDeletedShare = 0.1;
constexpr uint64_t kNoBound = std::numeric_limits<uint64_t>::max();

// The options, with every default settled.
struct CompactionRules {
  CompactionRules(const CompactionOptions& options, const StringMap& config) {
    const Settings settings(config, "lance.compaction.");
    const auto count = [&](std::optional<uint64_t> given, std::string_view name, uint64_t usual) {
      const uint64_t value = given ? *given : settings.Count(name).value_or(usual);
      if (value == 0) throw InvalidArgumentError("{} must be at least 1", name);
      return value;
    };
    const FragmentOptions files;
    target_rows =
        count(options.target_rows_per_fragment, "target_rows_per_fragment", files.max_rows);
    max_bytes = count(options.max_bytes_per_file, "max_bytes_per_file", files.max_bytes);
    min_bytes = count(options.min_bytes_per_file, "min_bytes_per_file", max_bytes - max_bytes / 20);
    if (min_bytes > max_bytes) {
      throw InvalidArgumentError("min_bytes_per_file must not be above max_bytes_per_file");
    }
    most_fragments = count(options.max_source_fragments, "max_source_fragments", kNoBound);
    most_rows = count(options.max_source_rows, "max_source_rows", kNoBound);
    most_bytes = count(options.max_source_bytes, "max_source_bytes", kNoBound);

    deleted_share =
        options.materialize_deletions_threshold
            ? *options.materialize_deletions_threshold
            : settings.Real("materialize_deletions_threshold").value_or(kDefaultDeletedShare);
    if (!(deleted_share >= 0)) {
      throw InvalidArgumentError("materialize_deletions_threshold must not be negative");
    }
    materialize = options.materialize_deletions
                      ? *options.materialize_deletions
                      : settings.Flag("materialize_deletions").value_or(true);
  }

  uint64_t target_rows;
  uint64_t min_bytes;
  uint64_t max_bytes;
  bool materialize;
  double deleted_share;
  uint64_t most_fragments;
  uint64_t most_rows;
  uint64_t most_bytes;
};

struct Candidate {
  FragmentEntry fragment;
  uint64_t live_rows;
  bool worth_it_alone;
};
using Candidates = std::vector<Candidate>;

// Runs of neighbours that the same indexes cover, since only then can their coverage be carried
// over.
std::vector<Candidates> FindRuns(const Table& table, const CompactionRules& rules,
                                 const std::set<uint64_t>& excluded) {
  std::vector<Roaring> coverages;
  for (const IndexEntry& index : table.manifest().indexes) {
    if (index.coverage && !index.is_system()) {
      coverages.push_back(Roaring::Parse(AsBytes(*index.coverage)));
    }
  }
  std::vector<Candidates> runs;
  const FragmentSummary* previous = nullptr;  // If it was a candidate.
  for (size_t i = 0; i < table.fragments().size(); ++i) {
    const FragmentSummary& summary = table.fragments()[i];
    const FragmentSummary* const neighbour = std::exchange(previous, nullptr);
    if (excluded.contains(summary.id)) continue;
    const uint64_t live = CountLiveRows(table, i);
    const bool is_sparse =
        rules.materialize && static_cast<double>(summary.physical_rows - live) >
                                 rules.deleted_share * static_cast<double>(summary.physical_rows);
    if (!is_sparse && summary.physical_rows >= rules.target_rows) continue;
    FragmentEntry fragment = table.fragments().Entry(i);
    const auto is_full = [&](const DataFileEntry& file) {
      return file.size_bytes >= rules.min_bytes;
    };
    if (!is_sparse && std::ranges::any_of(fragment.files, is_full)) continue;

    const auto covers_alike = [&](const Roaring& coverage) {
      return coverage.Contains(neighbour->id) == coverage.Contains(summary.id);
    };
    if (neighbour == nullptr || !std::ranges::all_of(coverages, covers_alike)) runs.emplace_back();
    runs.back().push_back({std::move(fragment), live, is_sparse});
    previous = &summary;
  }
  return runs;
}

uint64_t CountRows(std::span<const Candidate> candidates) {
  uint64_t rows = 0;
  for (const Candidate& candidate : candidates) rows += candidate.live_rows;
  return rows;
}

// Each group has at least the target's rows, unless the whole run has fewer, so none is left small.
void CutIntoGroups(std::span<const Candidate> run, uint64_t target_rows,
                   std::vector<std::span<const Candidate>>& groups) {
  for (uint64_t left = CountRows(run); !run.empty();) {
    size_t count = 0;
    for (uint64_t rows = 0; count < run.size() && rows < target_rows; ++count) {
      rows += run[count].live_rows;
      left -= run[count].live_rows;
    }
    if (left < target_rows) count = run.size();
    if (count > 1 || run[0].worth_it_alone) groups.push_back(run.first(count));
    run = run.subspan(count);
  }
}

size_t CountWithinBudget(const Table& table, std::span<const std::span<const Candidate>> groups,
                         const CompactionRules& rules) {
  uint64_t fragments = 0;
  uint64_t rows = 0;
  uint64_t bytes = 0;
  for (size_t i = 0; i < groups.size(); ++i) {
    fragments += groups[i].size();
    rows += CountRows(groups[i]);
    for (const Candidate& candidate : groups[i]) {
      if (rules.most_bytes != kNoBound) bytes += CountDataBytes(table, candidate.fragment);
    }
    if (fragments > rules.most_fragments || rows > rules.most_rows || bytes > rules.most_bytes) {
      return i;
    }
  }
  return groups.size();
}

}  // namespace

std::vector<CompactionTask> PlanCompaction(const Table& table, const CompactionOptions& options) {
  CheckWritable(table.manifest());
  const CompactionRules rules(options, table.manifest().config);
  const std::set<uint64_t> excluded(options.excluded_fragments.begin(),
                                    options.excluded_fragments.end());
  const std::vector<Candidates> runs = FindRuns(table, rules, excluded);
  std::vector<std::span<const Candidate>> groups;
  for (const Candidates& run : runs) CutIntoGroups(run, rules.target_rows, groups);
  const size_t fewest = options.always_one_task && !groups.empty() ? 1 : 0;
  groups.resize(std::max(fewest, CountWithinBudget(table, groups, rules)));
  if (groups.empty()) return {};

  const bool keep_row_order =
      options.keep_row_order && std::ranges::none_of(excluded, [&](uint64_t id) {
        return id > groups[0][0].fragment.id && table.fragments().Find(id);
      });
  std::vector<CompactionTask> tasks;
  for (const std::span<const Candidate> group : groups) {
    // Files of even size, none of them below the target.
    const uint64_t rows = std::max<uint64_t>(CountRows(group), 1);
    const uint64_t rows_per_file = CeilDiv(rows, std::max<uint64_t>(rows / rules.target_rows, 1));
    CompactionTask& task = tasks.emplace_back(
        CompactionTask{.read_version = table.version(),
                       .max_rows = std::min(rows_per_file, kMaxFragmentRows - 1),
                       .max_bytes = rules.max_bytes,
                       .format = options.format.value_or(table.manifest().format),
                       .keep_row_order = keep_row_order});
    for (const Candidate& candidate : group) task.fragments.push_back(candidate.fragment);
  }
  return tasks;
}

}  // namespace wimble::table
