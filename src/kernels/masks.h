// Kernels that make and use bitmaps, low bit first. One that writes `count` bits writes whole
// words, with the spare bits arbitrary.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.h"

namespace wimble {

struct MaskKernels {
  // Whether value - min <= span, in the wrapping arithmetic of `width` bytes: 1, 2, 4 or 8.
  // That is min <= value <= min + span, for signed values as for unsigned ones.
  void (*in_range)(size_t width, const void* values, size_t count, uint64_t min, uint64_t span,
                   uint64_t* bits);

  // Whether min <= value <= max, for floats of 4 or 8 bytes; a NaN gives `nan`.
  void (*in_float_range)(size_t width, const void* values, size_t count, double min, double max,
                         bool nan, uint64_t* bits);

  // Bit i becomes bit picks[i] of `table`, which is padded.
  void (*pick)(const uint8_t* table, const uint32_t* picks, size_t count, uint64_t* bits);

  // The same for the low bytes of codes of up to 8 bytes, and a table of 32 readable bytes.
  void (*pick_few)(const uint8_t* table, size_t width, const void* codes, size_t count,
                   uint64_t* bits);

  // The number of set bits among the first `count` of `bits`, which is padded.
  uint64_t (*count)(const uint8_t* bits, uint64_t count);

  // Writes the position of each set bit. `indices` is padded.
  void (*to_indices)(const uint64_t* words, size_t word_count, uint32_t* indices);

  // For each set bit of `marks`, writes how many bits of `counted` are set ahead of that place.
  void (*rank)(const uint64_t* marks, const uint64_t* counted, size_t word_count, uint64_t* ranks);
};

}  // namespace wimble
