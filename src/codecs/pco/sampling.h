#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace wimble::pco {

// Picks `sample_count` distinct positions below `count`, ascending: one from each of as many equal
// stretches, and from no fixed place in it, so that periodic numbers do not fool the sample.
class SamplePositions {
 public:
  // `sample_count` is from 1 to `count`.
  SamplePositions(size_t count, size_t sample_count)
      : stretch_(count / sample_count), fraction_(((count % sample_count) << 32) / sample_count) {}

  size_t operator[](size_t index) const {
    uint64_t noise = (index + 1) * 0x9E3779B97F4A7C15;
    noise = (noise ^ noise >> 32) * 0x9E3779B97F4A7C15;
    const auto jitter = static_cast<size_t>(__uint128_t{noise} * stretch_ >> 64);
    return index * stretch_ + (index * fraction_ >> 32) + jitter;
  }

 private:
  size_t stretch_;
  uint64_t fraction_;  // Of a stretch's length, in units of 2^-32.
};

// As std::sort, but several times faster on samples: it seldom branches, and gains from repeats.
void SortSample(std::span<uint64_t> values);

}  // namespace wimble::pco
