// Kernels that measure and transform numbers on their way into a file. No input need be padded.
#pragma once

#include <cstddef>
#include <cstdint>

#include "base/numbers.h"
#include "kernels/dispatch.h"

namespace wimble {

struct IntegerExtremes {
  Int128 min;
  Int128 max;
};

// A float's bits as a signed integer that sorts in IEEE total order, and the reverse.
template <class Signed>
[[gnu::always_inline]] constexpr Signed FlipToTotalOrder(Signed bits) {
  constexpr unsigned kBits = 8 * sizeof(Signed);
  constexpr auto kMagnitude = static_cast<Signed>((uint64_t{1} << (kBits - 1)) - 1);
  return static_cast<Signed>(bits ^ (bits >> (kBits - 1) & kMagnitude));
}

struct FloatExtremes {
  int64_t min;  // As FlipToTotalOrder gives them. Meaningless if all the values are NaNs.
  int64_t max;
  uint64_t nan_count;
};

// The powers of ten that scale floats to integers, and those that scale them back.
struct DecimalScales {
  double to_integer[2];
  double to_float[2];
};

struct EncodingKernels {
  // Of at least one integer of at most 8 bytes.
  IntegerExtremes (*integer_range)(NumberType type, const void* values, size_t count);

  // Of floats of 2, 4 or 8 bytes, leaving out the NaNs.
  FloatExtremes (*float_range)(size_t width, const void* values, size_t count);

  // Keeps the low 8 bytes of signed integers of 16 or 32. Returns whether that lost nothing.
  bool (*narrow)(size_t width, const void* values, size_t count, int64_t* out);

  // Scales and rounds floats of 4 or 8 bytes to integers of the same width. One that would not
  // scale back to the same bits becomes the least integer. Returns the number of those.
  size_t (*scale_to_integer)(size_t width, const void* values, size_t count,
                             const DecimalScales& scales, void* out);
};

}  // namespace wimble
