// Kernels that move and convert fixed-width values. Inputs and outputs never overlap.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/numbers.h"
#include "kernels/dispatch.h"

namespace wimble {

struct ValueKernels {
  // Extends or truncates integers to `out_width` bytes. Either width is a power of two up to 32.
  void (*resize)(NumberType type, const void* values, size_t count, size_t out_width, void* out);

  // out[i] = values[picks[i]], for values of any width.
  void (*pick)(size_t width, const void* values, const uint32_t* picks, size_t count, void* out);

  // Widens unsigned codes of up to 8 bytes into picks for a table of `limit` entries, at least 1.
  // A code beyond the table becomes its last entry. Returns whether there was none such.
  bool (*to_picks)(size_t width, const void* codes, size_t count, uint32_t limit, uint32_t* picks);

  // The greatest of `count` unsigned values of up to 8 bytes, or 0.
  uint64_t (*greatest)(size_t width, const void* values, size_t count);

  // Turns unsigned sizes of up to 8 bytes into the ends of pieces laid one after another from
  // `begin`. Returns the last end; if that is above 32 bits, so is the result, and `ends` is
  // useless.
  uint64_t (*to_ends)(size_t width, const void* sizes, size_t count, uint32_t begin,
                      uint32_t* ends);

  // Writes rows `begin` to `end` of runs of values of 1, 2, 4, 8 or 16 bytes. The first run holds
  // row `begin`, and `ends`, strictly increasing, reaches `end`. `out` is padded.
  void (*repeat)(size_t width, const void* values, const uint32_t* ends, uint32_t begin,
                 uint32_t end, void* out);

  // out[i] = table[codes[i] % 8], for unsigned codes of up to 8 bytes.
  void (*pick_of_eight)(const uint16_t* table, size_t width, const void* codes, size_t count,
                        uint16_t* out);

  // out[i] = high[i] << shift | low[i], at a width of 4 or 8 bytes.
  void (*join_bits)(size_t width, const uint16_t* high, unsigned shift, const void* low,
                    size_t count, void* out);

  // out[i] = values[i] * factor + addends[i], wrapping. `out` may be `addends`.
  void (*multiply_add)(NumberType type, const void* values, size_t count, uint64_t factor,
                       const uint64_t* addends, uint64_t* out);

  // out[i] = float(values[i]) * first * second, rounded after each step, from integers to floats of
  // the same width: 4 or 8 bytes.
  void (*scale_to_float)(size_t width, const void* values, size_t count, double first,
                         double second, void* out);
};

}  // namespace wimble
