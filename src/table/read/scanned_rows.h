// The fragments that a scan covers, and the three ways to name one of their rows:
//
//   position   counts the live rows of all the fragments
//   slot       counts their physical rows, as the scan does
//   address    is the fragment's ID and the row's offset there
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "codecs/roaring.h"
#include "table/table.h"

namespace wimble::table {

// Counts and finds the live rows of one fragment, in constant and in logarithmic time.
class LiveRows {
 public:
  // Cached.
  static std::shared_ptr<const LiveRows> Of(const Table& table, const FragmentEntry& fragment);
  LiveRows(const Roaring& deleted, uint64_t physical_rows, Memory& memory);

  uint64_t CountBelow(uint64_t offset) const;
  // The offset of the live row that has `count` others below it.
  uint64_t Find(uint64_t count) const;
  uint64_t size_bytes() const { return live_.size() / 8 + sizeof(uint32_t) * counts_.size(); }

 private:
  static constexpr size_t kBlockWords = 8;

  Bitmap live_;
  Vec<uint32_t> counts_;  // Of the live rows below each block.
};

// Immutable, and holds nothing of the table, which its methods take.
class ScannedRows {
 public:
  // All the table's fragments. Cached.
  static std::shared_ptr<const ScannedRows> Of(const Table& table, bool include_deleted);
  ScannedRows(const Table& table, std::optional<std::vector<FragmentEntry>> fragments,
              bool include_deleted);

  // The slots ahead of each fragment, and then all of them. Likewise for positions.
  std::span<const uint64_t> slot_starts() const { return slot_starts_; }
  std::span<const uint64_t> position_starts() const { return position_starts_; }
  uint64_t position_count() const { return position_starts_.back(); }
  bool skips_rows() const { return position_count() != slot_starts_.back(); }

  uint64_t FragmentId(size_t index) const { return ids_[index]; }
  FragmentEntry Entry(const Table& table, size_t index) const;

  // Each position is at most position_count(), which gives the end of the slots.
  Vec<uint64_t> SlotsAt(const Table& table, std::span<const uint64_t> positions) const;
  // The number of positions below a slot.
  uint64_t PositionOf(const Table& table, uint64_t slot) const;
  // Leaves out the rows that are deleted or do not exist.
  Vec<uint64_t> SlotsOf(const Table& table, std::span<const uint64_t> addresses) const;

  uint64_t size_bytes() const { return 4 * sizeof(uint64_t) * ids_.size(); }

 private:
  bool SkipsRows(size_t index) const;

  std::optional<std::vector<FragmentEntry>> fragments_;  // If absent, the table's.
  std::vector<uint64_t> ids_;
  std::vector<size_t> by_id_;  // Indices, in order of ID.
  std::vector<uint64_t> slot_starts_{0};
  std::vector<uint64_t> position_starts_{0};
};

}  // namespace wimble::table
