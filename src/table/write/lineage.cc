#include "table/write/lineage.h"

#include <algorithm>
#include <numeric>

namespace wimble::table {

MovedLineage::MovedLineage(const Table& table, Lineage lineage)
    : table_(table),
      lineage_(table.manifest().has_stable_row_ids() ? lineage : Lineage::kNone),
      ids_(table.memory()),
      created_at_(table.memory()),
      updated_at_(table.memory()) {}

void MovedLineage::Add(std::span<const uint64_t> origins) {
  if (lineage_ == Lineage::kNone) return;
  // They are looked up in order of address, a fragment at a time, and then put back in theirs.
  Vec<uint32_t> order(table_.memory(), origins.size());
  std::iota(order.begin(), order.end(), 0);
  const bool sorted = std::ranges::is_sorted(origins);
  if (!sorted) std::ranges::sort(order, {}, [&](uint32_t i) { return origins[i]; });

  Vec<uint32_t> offsets(table_.memory());
  for (size_t i = 0; i < order.size(); ++i) {
    const uint64_t origin = origins[order[i]];
    offsets.Push(OffsetOf(origin));
    const bool is_last = i + 1 == order.size();
    if (!is_last && origins[order[i + 1]] == origin) {
      throw InvalidArgumentError("the row at address {} cannot move to two places", origin);
    }
    if (!is_last && FragmentOf(origins[order[i + 1]]) == FragmentOf(origin)) continue;
    AddRows(FragmentOf(origin), Rows(0, offsets));
    offsets.Resize(0);
  }
  if (sorted) return;

  Vec<uint64_t> found(table_.memory(), order.size());
  for (Vec<uint64_t>* values : {&ids_, &created_at_, &updated_at_}) {
    if (values->empty()) continue;
    uint64_t* added = values->end() - order.size();
    std::copy_n(added, order.size(), found.data());
    for (size_t i = 0; i < order.size(); ++i) added[order[i]] = found[i];
  }
}

void MovedLineage::AddRows(uint32_t fragment_id, const Rows& rows) {
  const std::optional<size_t> position = table_.fragments().Find(fragment_id);
  if (!position || rows.bounds().end > table_.fragments()[*position].physical_rows) {
    throw InvalidArgumentError("a row of fragment {} does not exist", fragment_id);
  }
  const FragmentEntry fragment = table_.fragments().Entry(*position);
  RowIdsOf(table_, fragment)->Read(rows, ids_.Extend(rows.size()));
  CreatedAtOf(table_, fragment)->Read(rows, created_at_.Extend(rows.size()));
  if (lineage_ != Lineage::kKept) return;
  UpdatedAtOf(table_, fragment)->Read(rows, updated_at_.Extend(rows.size()));
}

void MovedLineage::MoveTo(FragmentEntry& fragment) {
  if (ids_.empty()) return;
  fragment.row_ids.bytes = Buffer::Own(RowIdSequence::Of(ids_).Serialize());
  fragment.created_at.bytes = Buffer::Own(VersionRuns::Of(created_at_).Serialize());
  if (lineage_ == Lineage::kKept) {
    fragment.updated_at.bytes = Buffer::Own(VersionRuns::Of(updated_at_).Serialize());
  }
  for (Vec<uint64_t>* values : {&ids_, &created_at_, &updated_at_}) values->Resize(0);
}

}  // namespace wimble::table
