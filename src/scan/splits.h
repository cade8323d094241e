// A split is a range of rows that one thread scans alone.
#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "array/rows.h"

namespace wimble {

// The largest split that cutting by layout gives.
inline constexpr uint64_t kMaxSplitRows = 100'000;

// Partitions a range into splits, one at a time, since a file may claim any number of rows.
class Splitter {
 public:
  // Cuts at each of `boundaries`, which are sorted and borrowed. A span between two that is above
  // kMaxSplitRows is then cut into as few even pieces as will do, the last taking what remains.
  static Splitter ByLayout(RowRange range, std::span<const uint64_t> boundaries);
  // Cuts every `step` rows from the start of the range.
  static Splitter ByCount(RowRange range, uint64_t step);

  std::optional<RowRange> Next();

  // Passes over the splits that end at or before `row`.
  void SkipTo(uint64_t row);

 private:
  Splitter(RowRange range, std::span<const uint64_t> boundaries)
      : rest_(range), boundaries_(boundaries), span_end_(range.begin) {}

  void EnterSpan();

  RowRange rest_;
  std::span<const uint64_t> boundaries_;
  uint64_t span_end_;
  uint64_t step_ = 0;
};

}  // namespace wimble
