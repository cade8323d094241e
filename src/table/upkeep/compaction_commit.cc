#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "base/task_queue.h"
#include "table/deletions.h"
#include "table/history.h"
#include "table/index/maintenance.h"
#include "table/upkeep/compaction.h"

namespace wimble::table {
namespace {

// Each try is short, and fails only if another writer changes one of the fragments during it.
constexpr RetryOptions kLandingRetries{.retries = 1000};

bool HasSameRows(const FragmentEntry& a, const FragmentEntry& b) {
  const auto same = [](const StoredSequence& x, const StoredSequence& y) {
    return x.in_column == y.in_column && AsText(x.bytes.bytes()) == AsText(y.bytes.bytes());
  };
  return a.files == b.files && a.physical_rows == b.physical_rows && same(a.row_ids, b.row_ids) &&
         same(a.updated_at, b.updated_at);
}

// A group of the Rewrite, ahead of its IDs: a task, or else one fragment that is only renumbered.
struct RewriteStep {
  const CompactionTask* task = nullptr;
  // The fragments as the table has them now. Nothing for one of the task's that has gone.
  std::vector<std::optional<FragmentEntry>> current;

  size_t id_count() const { return task != nullptr ? task->written.size() : 1; }
};

// Where executed tasks fit into one version.
class RewriteLayout {
 public:
  RewriteLayout(const Table& table, std::span<const CompactionTask> tasks) : table_(table) {
    const std::string types = LeafTypes(table.fields());
    for (const CompactionTask& task : tasks) {
      if (task.written_types != types) {
        throw StaleCompaction("the table's columns have changed since the compaction read it");
      }
      Place(task);
      keep_row_order_ &= task.keep_row_order;
    }
    if (tasks_.empty()) throw StaleCompaction("the fragments that the compaction read are gone");
  }

  // Fragments from `first_id` on were added after it was reserved, and so are already in place.
  std::vector<RewriteStep> Steps(uint64_t first_id = kMaxFragmentRows) const {
    std::vector<RewriteStep> steps;
    for (size_t i = *rewritten_.begin(); i < table_.fragments().size(); ++i) {
      if (const auto task = tasks_.find(i); task != tasks_.end()) {
        steps.push_back(task->second);
      } else if (keep_row_order_ && !rewritten_.contains(i) &&
                 table_.fragments()[i].id < first_id) {
        steps.push_back({nullptr, {table_.fragments().Entry(i)}});
      }
    }
    return steps;
  }

  uint64_t last_id() const { return table_.fragments()[*rewritten_.rbegin()].id; }

 private:
  void Place(const CompactionTask& task) {
    RewriteStep step{&task};
    std::optional<size_t> first;
    for (const FragmentEntry& fragment : task.fragments) {
      std::optional<FragmentEntry>& current = step.current.emplace_back();
      const std::optional<size_t> position = FindAgain(fragment);
      if (!position) continue;
      current = table_.fragments().Entry(*position);
      if (!HasSameRows(*current, fragment)) {
        throw StaleCompaction("fragment {} has changed since the compaction read it", fragment.id);
      }
      if (!rewritten_.insert(*position).second) {
        throw InvalidArgumentError("two compaction results rewrite fragment {}", fragment.id);
      }
      first = first.value_or(*position);
    }
    // If all its rows have been deleted or have moved, there is nothing left for it to replace.
    if (first) tasks_.emplace(*first, std::move(step));
  }

  // Another compaction may have renumbered it.
  std::optional<size_t> FindAgain(const FragmentEntry& fragment) {
    if (const auto position = table_.fragments().Find(fragment.id)) return position;
    if (fragment.files.empty()) return std::nullopt;
    if (by_file_.empty()) {
      for (size_t i = 0; i < table_.fragments().size(); ++i) {
        const FragmentEntry entry = table_.fragments().Entry(i);
        if (!entry.files.empty()) by_file_[entry.files[0].path] = i;
      }
    }
    const auto found = by_file_.find(fragment.files[0].path);
    if (found == by_file_.end() || table_.fragments()[found->second].id < fragment.id) {
      return std::nullopt;
    }
    return found->second;
  }

  const Table& table_;
  bool keep_row_order_ = true;
  std::map<size_t, RewriteStep> tasks_;  // By the position of their first fragment.
  std::set<size_t> rewritten_;           // The positions of all their fragments.
  std::unordered_map<std::string, size_t> by_file_;
};

uint64_t CountIds(std::span<const RewriteStep> steps) {
  uint64_t count = 0;
  for (const RewriteStep& step : steps) count += step.id_count();
  return count;
}

// For each of the task's new fragments, the rows that have left the old ones since it read them.
std::vector<Roaring> LateDeletions(const Table& table, const RewriteStep& step) {
  const FragmentEntries& written = step.task->written;
  std::vector<Roaring> late(written.size());
  size_t target = 0;
  uint64_t target_begin = 0;
  // `rows` count all the rows that were written, and come in rising order.
  const auto add = [&](RowRange rows) {
    while (!rows.empty() && target < written.size()) {
      const uint64_t target_end = target_begin + written[target].physical_rows;
      const uint64_t end = std::clamp(target_end, rows.begin, rows.end);
      if (end > rows.begin) late[target].AddRange({rows.begin - target_begin, end - target_begin});
      rows.begin = end;
      if (rows.empty()) return;
      target_begin = target_end;
      ++target;
    }
  };

  uint64_t copied = 0;
  for (size_t i = 0; i < step.current.size(); ++i) {
    const FragmentEntry& read = step.task->fragments[i];
    const std::optional<FragmentEntry>& current = step.current[i];
    const std::shared_ptr<const Roaring> dropped = DeletedRows(table, read);
    if (!current || current->deletions != read.deletions) {
      const Roaring gone =
          current ? *DeletedRows(table, *current) : Roaring::OfRange({0, read.physical_rows});
      if (!dropped->Subtract(gone).empty()) {
        throw StaleCompaction("fragment {} has had deleted rows restored", read.id);
      }
      gone.Subtract(*dropped).VisitRuns([&](RowRange run) {
        const uint64_t begin = copied + run.begin - dropped->CountBelow(run.begin);
        add({begin, begin + run.size()});
      });
    }
    copied += read.physical_rows - dropped->size();
  }
  for (const FragmentEntry& fragment : written) copied -= fragment.physical_rows;
  if (copied != 0) throw InvalidArgumentError("a compaction result has other rows than it read");
  return late;
}

// A deletion file's name holds its fragment's ID, so a renumbered fragment needs a new one too.
op::Rewrite::Group MakeGroup(Draft& draft, const RewriteStep& step, uint64_t next_id) {
  op::Rewrite::Group group;
  for (const std::optional<FragmentEntry>& fragment : step.current) {
    if (fragment) group.old_fragments.push_back(*fragment);
  }
  const auto add = [&](FragmentEntry fragment, const Roaring& deleted) {
    fragment.id = next_id++;
    fragment.deletions.reset();
    if (deleted.empty()) return group.new_fragments.push_back(std::move(fragment));
    if (auto kept = WithDeletedRows(draft, std::move(fragment), deleted)) {
      group.new_fragments.push_back(std::move(*kept));
    }
  };
  if (step.task == nullptr) {
    add(group.old_fragments[0], *DeletedRows(draft.table(), group.old_fragments[0]));
  } else {
    const std::vector<Roaring> late = LateDeletions(draft.table(), step);
    for (size_t i = 0; i < late.size(); ++i) add(step.task->written[i], late[i]);
  }
  return group;
}

TablePtr CommitSteps(const Table& table, std::span<const RewriteStep> steps, uint64_t next_id,
                     const StopToken& stop) {
  std::vector<uint64_t> first_ids;
  for (const RewriteStep& step : steps) {
    first_ids.push_back(std::exchange(next_id, next_id + step.id_count()));
  }
  Draft draft(table);
  op::Rewrite rewrite;
  rewrite.groups.resize(steps.size());
  ParallelFor(table.context(), stop, table.context().threads(), steps.size(),
              [&](size_t i) { rewrite.groups[i] = MakeGroup(draft, steps[i], first_ids[i]); });
  RemapIndexes(draft, rewrite, stop);
  return Commit(draft, std::move(rewrite), {}, stop);
}

}  // namespace

TablePtr CommitCompaction(const Table& table, std::span<const CompactionTask> executed,
                          const StopToken& stop) {
  if (executed.empty()) return table.shared_from_this();
  RowRange reserved;
  uint64_t spare_ids = 0;
  return RetryOnConflict(*Refresh(table), kLandingRetries, stop, [&](const Table& newest) {
    // Fragments that land just ahead of the reservation need IDs too, so it may prove too small.
    for (TablePtr base = newest.shared_from_this();; spare_ids = 2 * spare_ids + 16) {
      const RewriteLayout layout(*base, executed);
      const bool is_after = layout.last_id() < reserved.begin;
      const auto steps = is_after ? layout.Steps(reserved.begin) : layout.Steps();
      if (CountIds(steps) <= (is_after ? reserved.size() : 0)) {
        return CommitSteps(*base, steps, reserved.begin, stop);
      }
      const uint64_t count = CountIds(layout.Steps()) + spare_ids;
      if (count >= kMaxFragmentRows) throw LimitError("the table has run out of fragment IDs");
      Draft draft(*base);
      const TablePtr made =
          Commit(draft, op::ReserveFragments{static_cast<uint32_t>(count)}, {}, stop);
      reserved.end = uint64_t{made->manifest().max_fragment_id.value()} + 1;
      reserved.begin = reserved.end - count;
      base = made;
    }
  });
}

}  // namespace wimble::table
