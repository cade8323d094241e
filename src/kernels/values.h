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

  // out[i] = float(values[i]) * first * second, rounded after each step, from integers to floats of
  // the same width: 4 or 8 bytes.
  void (*scale_to_float)(size_t width, const void* values, size_t count, double first,
                         double second, void* out);
};

}  // namespace wimble
