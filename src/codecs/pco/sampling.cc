#include "codecs/pco/sampling.h"

#include <algorithm>
#include <bit>

namespace wimble::pco {
namespace {

constexpr size_t kSmallSort = 12;

// Moves the values below `limit` to the front, and returns their count.
size_t Partition(std::span<uint64_t> values, uint64_t limit) {
  size_t below = 0;
  for (uint64_t& slot : values) {
    const uint64_t value = slot;
    slot = values[below];
    values[below] = value;
    below += value < limit ? 1 : 0;
  }
  return below;
}

// An insertion sort that always goes the whole way, rather than mispredict where to stop.
void SortSmall(std::span<uint64_t> values) {
  for (size_t end = 1; end < values.size(); ++end) {
    uint64_t carried = values[end];
    for (size_t i = 0; i < end; ++i) {
      const uint64_t value = values[i];
      const uint64_t swap = (value ^ carried) & -uint64_t{carried < value};
      values[i] = value ^ swap;
      carried ^= swap;
    }
    values[end] = carried;
  }
}

// No value is below `floor`.
void QuickSort(std::span<uint64_t> values, uint64_t floor, size_t depth_left) {
  while (values.size() > kSmallSort) {
    if (depth_left-- == 0) return std::sort(values.begin(), values.end());
    const size_t quarter = values.size() / 4;
    const uint64_t a = values[quarter];
    const uint64_t b = values[2 * quarter];
    const uint64_t pivot = std::clamp(values[3 * quarter], std::min(a, b), std::max(a, b));
    if (pivot == floor) {
      if (floor == ~uint64_t{0}) return;
      values = values.subspan(Partition(values, ++floor));
    } else {
      const size_t below = Partition(values, pivot);
      QuickSort(values.first(below), floor, depth_left);
      values = values.subspan(below);
      floor = pivot;
    }
  }
  SortSmall(values);
}

}  // namespace

void SortSample(std::span<uint64_t> values) {
  QuickSort(values, 0, 3 * static_cast<size_t>(std::bit_width(values.size())));
}

}  // namespace wimble::pco
