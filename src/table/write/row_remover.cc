#include "table/write/row_remover.h"

#include "base/task_queue.h"
#include "table/deletions.h"

namespace wimble::table {

void RowRemover::Add(std::span<const uint64_t> addresses) {
  for (size_t i = 0; i < addresses.size();) {
    const uint32_t fragment = FragmentOf(addresses[i]);
    Roaring& rows = rows_[fragment];
    while (i < addresses.size() && FragmentOf(addresses[i]) == fragment) {
      RowRange run{OffsetOf(addresses[i]), uint64_t{OffsetOf(addresses[i])} + 1};
      for (++i; i < addresses.size() && addresses[i] == addresses[i - 1] + 1; ++i) ++run.end;
      run.size() == 1 ? rows.Add(run.begin) : rows.AddRange(run);
    }
  }
}

bool RowRemover::Contains(uint64_t address) const {
  const auto found = rows_.find(FragmentOf(address));
  return found != rows_.end() && found->second.Contains(OffsetOf(address));
}

uint64_t RowRemover::row_count() const {
  uint64_t count = 0;
  for (const auto& [id, rows] : rows_) count += rows.size();
  return count;
}

RowRemover::Outcome RowRemover::Finish(Draft& draft, const StopToken& stop) const {
  const Table& table = draft.table();
  std::vector<uint32_t> ids;
  for (const auto& [id, rows] : rows_) ids.push_back(id);
  std::vector<std::optional<FragmentEntry>> left(ids.size());
  ParallelFor(table.context(), stop, table.context().threads(), ids.size(), [&](size_t i) {
    const std::optional<size_t> position = table.fragments().Find(ids[i]);
    const Roaring& rows = rows_.at(ids[i]);
    if (!position || rows.end() > table.fragments()[*position].physical_rows) {
      throw InvalidArgumentError("fragment {} has no row {}", ids[i], rows.end() - 1);
    }
    const FragmentEntry fragment = table.fragments().Entry(*position);
    left[i] = WithDeletedRows(draft, fragment, DeletedRows(table, fragment)->Unite(rows));
  });
  Outcome outcome;
  for (size_t i = 0; i < ids.size(); ++i) {
    if (std::optional<FragmentEntry>& fragment = left[i]) {
      outcome.updated.push_back(*std::move(fragment));
    } else {
      outcome.removed.push_back(ids[i]);
    }
  }
  return outcome;
}

}  // namespace wimble::table
