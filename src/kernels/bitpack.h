// FastLanes bit-packing, which Vortex and Lance share.
//
// A block holds 1,024 values of a type of B bits, as B rows of 1024 / B lanes, so that a row always
// fills 128 bytes. Each lane packs its own B values, low bits first, into `bit_width` words; word k
// of every lane forms the k-th 128 bytes of the output. Every lane thus needs the same shifts, at
// any vector size. Row r holds the values from position RowStart(r) on.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.h"

namespace wimble {

inline constexpr size_t kBlockRows = 1024;
inline constexpr size_t kPackedWordSize = 128;

constexpr size_t PackedBlockSize(unsigned bit_width) { return kPackedWordSize * bit_width; }

// 0 4 2 6 1 5 3 7: the three bits reversed, and so its own inverse.
[[gnu::always_inline]] constexpr unsigned FastLanesOrder(unsigned index) {
  return 0x73516240U >> (4 * index) & 7;
}
[[gnu::always_inline]] constexpr unsigned RowStart(unsigned row) {
  return 128 * (row % 8) + 16 * FastLanesOrder(row / 8);
}

// Where one value lies in a packed block of `width`-byte values.
struct PackedPlace {
  unsigned byte;   // Of the word that holds its low bits. The rest are in the word 128 bytes on.
  unsigned shift;  // Of its lowest bit within that word.
};
[[gnu::always_inline]] constexpr PackedPlace PlaceOf(unsigned position, unsigned width,
                                                     unsigned bit_width) {
  const unsigned lane = position % (unsigned{kPackedWordSize} / width);
  const unsigned row = 8 * FastLanesOrder((position % 128 - lane) / 16) + position / 128;
  const unsigned bit = row * bit_width;
  return {bit / (8 * width) * unsigned{kPackedWordSize} + lane * width, bit % (8 * width)};
}

// The value at a place, given the word there and the one in which the value ends.
template <class T>
[[gnu::always_inline]] inline T PackedValue(T first, T last, unsigned shift, unsigned bit_width) {
  const uint64_t bits = uint64_t{first} >> shift | uint64_t{last} << 1
                                                                  << (8 * sizeof(T) - 1 - shift);
  return static_cast<T>(bits & ~uint64_t{0} >> (64 - bit_width));
}

// Each works on one block of unsigned values of `width` bytes: 1, 2, 4 or 8. Sums wrap.
struct BitpackKernels {
  // Packs the low `bit_width` bits of each value minus `base`.
  void (*pack)(size_t width, unsigned bit_width, const void* values, uint64_t base, void* packed);

  // Writes each packed value plus `base`.
  void (*unpack)(size_t width, unsigned bit_width, const void* packed, uint64_t base, void* values);

  // The same for up to 1,024 chosen values, of blocks that lie end to end within 4 GiB: those at
  // `shift` plus each of `positions`, wrapping.
  void (*unpack_at)(size_t width, unsigned bit_width, const void* packed, uint64_t base,
                    const uint32_t* positions, uint32_t shift, size_t count, void* values);

  // Sets bit i of 1,024 to whether min <= packed value i <= max. Both bounds fit `bit_width` bits.
  void (*in_range)(size_t width, unsigned bit_width, const void* packed, uint64_t min, uint64_t max,
                   uint64_t* bits);
};

}  // namespace wimble
