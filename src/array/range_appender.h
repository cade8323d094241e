#pragma once

#include <array>
#include <limits>

#include "array/builder.h"

namespace wimble {

// Appends ranges of a child array. Short ones are batched into picks, since a call for each would
// cost more than its copy.
class RangeAppender {
 public:
  RangeAppender(const Array& source, Builder& out) : source_(source), out_(out) {}

  void Add(RowRange range) {
    if (range.size() > kShortRange || range.end > std::numeric_limits<uint32_t>::max()) {
      Flush();
      return out_.Append(source_, range);
    }
    if (count_ + range.size() > picks_.size()) Flush();
    for (uint64_t row = range.begin; row < range.end; ++row) picks_[count_++] = row;
  }

  void Flush() { out_.AppendPicked(source_, {picks_.data(), std::exchange(count_, 0)}); }

 private:
  static constexpr uint64_t kShortRange = 16;

  const Array& source_;
  Builder& out_;
  std::array<uint32_t, 1024> picks_;
  size_t count_ = 0;
};

}  // namespace wimble
