// A seeded shuffle of the numbers below a count, of which any part can be had without the rest.
// It is the same on every machine and in every release.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

namespace wimble {

// A Feistel network over the next power of four, applied again until the result is in range.
class Permutation {
 public:
  Permutation(uint64_t count, uint64_t seed, uint64_t epoch)
      : count_(count),
        key_(Mix(Mix(seed) + epoch)),
        half_bits_(std::max<int>(kLeastHalfBits, (std::bit_width(count) + 1) / 2)) {}

  // `index` is below the count.
  uint64_t operator[](uint64_t index) const {
    do {
      index = Scramble(index);
    } while (index >= count_);
    return index;
  }

 private:
  // Narrower halves, or fewer rounds, favour some orders of a short list.
  static constexpr int kLeastHalfBits = 4;
  static constexpr uint64_t kRounds = 8;

  // SplitMix64's.
  static uint64_t Mix(uint64_t bits) {
    bits += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  uint64_t Scramble(uint64_t number) const {
    const uint64_t mask = (uint64_t{1} << half_bits_) - 1;
    uint64_t high = number >> half_bits_;
    uint64_t low = number & mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      const uint64_t next = high ^ (Mix(key_ ^ (round << 32 | low)) & mask);
      high = low;
      low = next;
    }
    return high << half_bits_ | low;
  }

  uint64_t count_;
  uint64_t key_;
  int half_bits_;
};

}  // namespace wimble
