#include "table/ids/row_id_index.h"

#include <unordered_map>

#include "table/format/fragment_entry.h"

namespace wimble::table {
namespace {

// The last of the items whose IDs do not start above `id`, if it holds that ID.
template <class Item>
const Item* ItemHolding(std::span<const Item> items, uint64_t id) {
  if (items.empty()) return nullptr;
  const Item* item = items.data();
  for (size_t left = items.size(); left > 1; left -= left / 2) {
    item += item[left / 2].ids.begin <= id ? left / 2 : 0;
  }
  return id - item->ids.begin < item->ids.size() ? item : nullptr;
}

constexpr auto kByFirstId = [](const auto& a, const auto& b) { return a.ids.begin < b.ids.begin; };

}  // namespace

RowIdIndex::RowIdIndex(std::span<const Fragment> fragments, Deletions deletions, Memory& memory)
    : runs_(memory) {
  parts_.reserve(fragments.size());
  for (const Fragment& fragment : fragments) {
    uint64_t address = MakeAddress(fragment.id, 0);
    for (const IdSegmentPtr& segment : fragment.row_ids->segments()) {
      parts_.push_back({segment->bounds(), segment, address, fragment.has_deletions});
      address += segment->size();
    }
  }
  if (!std::ranges::is_sorted(parts_, kByFirstId)) std::ranges::sort(parts_, kByFirstId);

  size_t kept = 0;
  for (size_t first = 0, end = 0; first < parts_.size(); first = end, ++kept) {
    RowRange ids = parts_[first].ids;
    for (++end; end < parts_.size() && parts_[end].ids.begin < ids.end; ++end) {
      ids.end = std::max(ids.end, parts_[end].ids.end);
    }
    if (end - first > 1 || !parts_[first].segment->is_rising()) {
      parts_[kept] = Merge(std::span(parts_).subspan(first, end - first), ids, deletions);
    } else if (kept != first) {
      parts_[kept] = std::move(parts_[first]);
    }
  }
  parts_.resize(kept);
}

RowIdIndex::Part RowIdIndex::Merge(std::span<const Part> group, RowRange ids, Deletions deletions) {
  const size_t first_run = runs_.size();
  for (const Part& part : group) {
    const uint32_t fragment = FragmentOf(part.first_address);
    const uint64_t shift = OffsetOf(part.first_address);
    const auto add_live = [&](RowRange rows) {
      uint64_t address = MakeAddress(fragment, rows.begin);
      part.segment->VisitRuns({rows.begin - shift, rows.end - shift}, [&](RowRange run) {
        runs_.Push({run, address});
        address += run.size();
      });
    };
    const RowRange rows{shift, shift + part.segment->size()};
    if (part.has_deletions) {
      deletions(fragment)->VisitGaps(rows, add_live);
    } else {
      add_live(rows);
    }
  }

  // A merge sort gains from each segment's runs being in order already.
  std::stable_sort(runs_.begin() + first_run, runs_.end(), kByFirstId);
  for (size_t i = first_run + 1; i < runs_.size(); ++i) {
    if (runs_[i].ids.begin < runs_[i - 1].ids.end) {
      throw CorruptError("row ID {} is live twice, in fragments {} and {}", runs_[i].ids.begin,
                         FragmentOf(runs_[i - 1].first_address),
                         FragmentOf(runs_[i].first_address));
    }
  }
  return {.ids = ids, .runs = {first_run, runs_.size()}};
}

uint64_t RowIdIndex::size_bytes() const {
  uint64_t total = sizeof *this + parts_.capacity() * sizeof(Part) + runs_.capacity() * sizeof(Run);
  for (const Part& part : parts_) total += part.segment ? part.segment->size_bytes() : 0;
  return total;
}

const RowIdIndex::Part* RowIdIndex::PartOf(uint64_t id) const {
  return ItemHolding<Part>(parts_, id);
}

uint64_t RowIdIndex::FindIn(const Part& part, uint64_t id) const {
  if (part.segment) {
    const std::optional<uint64_t> position = part.segment->Find(id);
    return position ? part.first_address + *position : kNoAddress;
  }
  const Run* run = ItemHolding<Run>({runs_.data() + part.runs.begin, part.runs.size()}, id);
  return run ? run->first_address + (id - run->ids.begin) : kNoAddress;
}

uint64_t RowIdIndex::Find(uint64_t id, Deletions deletions) const {
  const Part* part = PartOf(id);
  const uint64_t address = part ? FindIn(*part, id) : kNoAddress;
  if (address == kNoAddress || !part->has_deletions) return address;
  return deletions(FragmentOf(address))->Contains(OffsetOf(address)) ? kNoAddress : address;
}

void RowIdIndex::Find(std::span<const uint64_t> ids, Deletions deletions,
                      uint64_t* addresses) const {
  std::unordered_map<uint32_t, std::shared_ptr<const Roaring>> deleted;
  const Part* part = nullptr;
  for (const uint64_t id : ids) {
    if (!part || id - part->ids.begin >= part->ids.size()) part = PartOf(id);
    uint64_t address = part ? FindIn(*part, id) : kNoAddress;
    if (address != kNoAddress && part->has_deletions) {
      std::shared_ptr<const Roaring>& rows = deleted[FragmentOf(address)];
      if (!rows) rows = deletions(FragmentOf(address));
      if (rows->Contains(OffsetOf(address))) address = kNoAddress;
    }
    *addresses++ = address;
  }
}

}  // namespace wimble::table
