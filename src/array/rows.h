#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <span>

#include "base/vec.h"

namespace wimble {

struct RowRange {
  uint64_t begin = 0;
  uint64_t end = 0;

  uint64_t size() const { return end - begin; }
  bool empty() const { return begin == end; }
  bool operator==(const RowRange&) const = default;
};

// Rows in strictly increasing order: either all those of a range, or a base plus each of a list of
// borrowed offsets. Slicing and rebasing copy nothing.
class Rows {
 public:
  Rows(RowRange range) : base_(range.begin), size_(range.size()) {}  // NOLINT: ranges are rows.
  Rows(uint64_t base, std::span<const uint32_t> offsets) : base_(base), size_(offsets.size()) {
    if (offsets.empty()) return;
    if (offsets.back() - offsets.front() == size_ - 1) {
      base_ += offsets.front();
    } else {
      offsets_ = offsets.data();
    }
  }

  uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  bool is_range() const { return offsets_ == nullptr; }

  uint64_t operator[](uint64_t position) const {
    return base_ + (is_range() ? position : offsets_[position]);
  }
  // The smallest range that holds them all.
  RowRange bounds() const {
    return empty() ? RowRange{base_, base_} : RowRange{(*this)[0], (*this)[size_ - 1] + 1};
  }

  // Unless is_range(), row i is base() + offsets()[i], in wrapping arithmetic.
  uint64_t base() const { return base_; }
  std::span<const uint32_t> offsets() const { return {offsets_, size_}; }

  // How many of the rows are below `row`.
  uint64_t CountBelow(uint64_t row) const {
    const RowRange all = bounds();
    if (row <= all.begin) return 0;
    if (row >= all.end) return size_;
    if (is_range()) return row - base_;
    // Without branches, since the outcome of each step is a toss-up.
    const uint32_t* first = offsets_;
    for (uint64_t left = size_; left > 1; left -= left / 2) {
      first += first[left / 2 - 1] < row - base_ ? left / 2 : 0;
    }
    return first - offsets_;
  }

  Rows Slice(uint64_t position, uint64_t count) const {
    assert(position <= size_ && count <= size_ - position);
    if (is_range()) return RowRange{base_ + position, base_ + position + count};
    return {base_, offsets().subspan(position, count)};
  }
  Rows Within(RowRange range) const {
    const uint64_t first = CountBelow(range.begin);
    return Slice(first, CountBelow(range.end) - first);
  }

  // Removes and returns the rows below `row`.
  Rows PopBelow(uint64_t row) {
    // No more than row - first of them can be, which narrows the search.
    const uint64_t most = empty() || row <= (*this)[0] ? 0 : std::min(size_, row - (*this)[0]);
    const uint64_t count = Slice(0, most).CountBelow(row);
    const Rows popped = Slice(0, count);
    *this = Slice(count, size_ - count);
    return popped;
  }

  // The rows themselves, which must fit 32 bits.
  Vec<uint32_t> ToPicks(Memory& memory) const {
    Vec<uint32_t> picks(memory, size_);
    const Rows rows = *this;
    for (uint64_t i = 0; i < rows.size_; ++i) picks[i] = rows[i];
    return picks;
  }

  // The same rows, numbered as if `count` more, or fewer, came before them.
  Rows Plus(uint64_t count) const {
    Rows moved = *this;
    moved.base_ += count;
    return moved;
  }
  Rows Minus(uint64_t count) const { return Plus(0 - count); }

 private:
  uint64_t base_;
  uint64_t size_;
  const uint32_t* offsets_ = nullptr;
};

}  // namespace wimble
