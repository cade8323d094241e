#include "table/read/scanned_rows.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <unordered_map>

#include "base/interleave.h"
#include "io/checksums.h"
#include "io/distance.h"
#include "table/deletions.h"

namespace wimble::table {
namespace {

// The index of the last start that is not above `value`.
size_t IndexAt(std::span<const uint64_t> starts, uint64_t value) {
  return std::ranges::upper_bound(starts, value) - starts.begin() - 1;
}

// From afar, brings into the cache together the deletions of the fragments that `rows` are in.
// `fragment_of` gives SIZE_MAX for a row that is in none.
void FetchDeletions(const ScannedRows& scanned, const Table& table, std::span<const uint64_t> rows,
                    FunctionRef<size_t(uint64_t)> fragment_of) {
  if (!IsRemote(table.folder()) || !scanned.skips_rows()) return;
  std::set<size_t> distinct;
  for (const uint64_t row : rows) distinct.insert(fragment_of(row));
  distinct.erase(SIZE_MAX);
  const std::vector<size_t> indices(distinct.begin(), distinct.end());
  InterleaveFor(table.memory(), StopToken(), indices.size(),
                [&](size_t i) { DeletedRows(table, scanned.Entry(table, indices[i])); });
}

}  // namespace

std::shared_ptr<const LiveRows> LiveRows::Of(const Table& table, const FragmentEntry& fragment) {
  const DeletionEntry& deletions = fragment.deletions.value();
  const std::string name = Format("live rows {} {} {} {} {}", fragment.id, fragment.physical_rows,
                                  deletions.read_version, deletions.id, deletions.row_count);
  const CacheKey key{Hash(AsBytes(name)), Hash(AsBytes(deletions.inline_bitmap.value_or("")))};
  return table.cache().Get(key, Reuse::kLater, [&] {
    return LiveRows(*DeletedRows(table, fragment), fragment.physical_rows, table.memory());
  });
}

LiveRows::LiveRows(const Roaring& deleted, uint64_t physical_rows, Memory& memory)
    : live_(deleted.ToBitmap({0, physical_rows}, memory)), counts_(memory) {
  live_.Invert();
  counts_.Reserve(live_.words().size() / kBlockWords + 1);
  for (uint64_t count = 0, bit = 0; bit < physical_rows; bit += 64 * kBlockWords) {
    counts_.Push(count);
    count += CountSetBits(live_.data() + bit / 8, std::min(64 * kBlockWords, physical_rows - bit));
  }
}

uint64_t LiveRows::CountBelow(uint64_t offset) const {
  const uint64_t block = std::min(offset / (64 * kBlockWords), counts_.size() - 1);
  return counts_[block] +
         CountSetBits(live_.data() + block * 8 * kBlockWords, offset - block * 64 * kBlockWords);
}

uint64_t LiveRows::Find(uint64_t count) const {
  const size_t block =
      std::upper_bound(counts_.begin(), counts_.end(), count) - counts_.begin() - 1;
  count -= counts_[block];
  for (size_t i = block * kBlockWords; i < live_.words().size(); ++i) {
    uint64_t word = live_.words()[i];
    if (const uint64_t own = std::popcount(word); count >= own) {
      count -= own;
      continue;
    }
    for (; count != 0; --count) word &= word - 1;
    return 64 * i + std::countr_zero(word);
  }
  throw CorruptError("a fragment has fewer live rows than its manifest says");
}

std::shared_ptr<const ScannedRows> ScannedRows::Of(const Table& table, bool include_deleted) {
  return table.cache().Get({Hash(AsBytes("scanned rows")), uint64_t{include_deleted}},
                           Reuse::kLater,
                           [&] { return ScannedRows(table, std::nullopt, include_deleted); });
}

ScannedRows::ScannedRows(const Table& table, std::optional<std::vector<FragmentEntry>> fragments,
                         bool include_deleted)
    : fragments_(std::move(fragments)) {
  const auto add = [&](uint64_t id, uint64_t physical_rows, uint64_t live_rows) {
    if (physical_rows > kMaxFragmentRows || live_rows > physical_rows) {
      throw CorruptError("the row counts of fragment {} are impossible", id);
    }
    ids_.push_back(id);
    slot_starts_.push_back(slot_starts_.back() + physical_rows);
    position_starts_.push_back(position_starts_.back() + live_rows);
  };
  if (fragments_) {
    for (const FragmentEntry& fragment : *fragments_) {
      uint64_t deleted = fragment.deletions && !include_deleted ? fragment.deletions->row_count : 0;
      if (fragment.deletions && !include_deleted && deleted == 0) {
        deleted = DeletedRows(table, fragment)->size();
      }
      add(fragment.id, fragment.physical_rows, fragment.physical_rows - deleted);
    }
  } else {
    for (const FragmentSummary& fragment : table.fragments()) {
      const bool skips = fragment.has_deletions && !include_deleted;
      add(fragment.id, fragment.physical_rows,
          skips ? CountLiveRows(table, ids_.size()) : fragment.physical_rows);
    }
  }
  by_id_.resize(ids_.size());
  std::iota(by_id_.begin(), by_id_.end(), 0);
  if (fragments_) std::ranges::stable_sort(by_id_, {}, [&](size_t index) { return ids_[index]; });
}

FragmentEntry ScannedRows::Entry(const Table& table, size_t index) const {
  return fragments_ ? (*fragments_)[index] : table.fragments().Entry(index);
}

bool ScannedRows::SkipsRows(size_t index) const {
  return index < ids_.size() && slot_starts_[index + 1] - slot_starts_[index] !=
                                    position_starts_[index + 1] - position_starts_[index];
}

Vec<uint64_t> ScannedRows::SlotsAt(const Table& table, std::span<const uint64_t> positions) const {
  Vec<uint64_t> slots(table.memory());
  slots.Append(positions);
  if (!skips_rows()) return slots;
  FetchDeletions(*this, table, positions,
                 [&](uint64_t position) { return IndexAt(position_starts_, position); });
  std::unordered_map<size_t, std::shared_ptr<const LiveRows>> live_rows;
  for (uint64_t& row : slots) {
    const size_t index = IndexAt(position_starts_, row);
    row -= position_starts_[index];
    if (SkipsRows(index)) {
      std::shared_ptr<const LiveRows>& live = live_rows[index];
      if (!live) live = LiveRows::Of(table, Entry(table, index));
      row = live->Find(row);
    }
    row += slot_starts_[index];
  }
  return slots;
}

uint64_t ScannedRows::PositionOf(const Table& table, uint64_t slot) const {
  const size_t index = IndexAt(slot_starts_, slot);
  uint64_t offset = slot - slot_starts_[index];
  if (offset != 0 && SkipsRows(index)) {
    offset = LiveRows::Of(table, Entry(table, index))->CountBelow(offset);
  }
  return position_starts_[index] + offset;
}

Vec<uint64_t> ScannedRows::SlotsOf(const Table& table, std::span<const uint64_t> addresses) const {
  Vec<uint64_t> slots(table.memory());
  slots.Reserve(addresses.size());
  const auto find = [&](uint64_t address) {
    return std::ranges::lower_bound(by_id_, FragmentOf(address), {},
                                    [&](size_t index) { return ids_[index]; });
  };
  FetchDeletions(*this, table, addresses, [&](uint64_t address) {
    return find(address) == by_id_.end() ? SIZE_MAX : *find(address);
  });
  std::unordered_map<size_t, std::shared_ptr<const Roaring>> deleted_rows;
  for (const uint64_t address : addresses) {
    const auto found = find(address);
    if (found == by_id_.end() || ids_[*found] != FragmentOf(address)) continue;
    const uint64_t slot = slot_starts_[*found] + OffsetOf(address);
    if (slot >= slot_starts_[*found + 1]) continue;
    if (SkipsRows(*found)) {
      std::shared_ptr<const Roaring>& deleted = deleted_rows[*found];
      if (!deleted) deleted = DeletedRows(table, Entry(table, *found));
      if (deleted->Contains(OffsetOf(address))) continue;
    }
    slots.Push(slot);
  }
  return slots;
}

}  // namespace wimble::table
