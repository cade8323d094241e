// Distances between vectors. Sums are taken in one fixed order, so every build gives the same bits.
#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.h"

namespace wimble {

enum class Metric : uint8_t {
  kL2,      // The sum of squared differences.
  kCosine,  // 1 less the cosine of the angle: NaN if either vector is zero.
  kDot,     // 1 less the dot product.
};

struct DistanceKernels {
  // Writes the distance from `query` to each of `count` vectors, which lie end to end. All have
  // `dimension` floats of `width` bytes: 4 or 8.
  void (*measure)(Metric metric, size_t width, size_t dimension, const void* query,
                  const void* vectors, size_t count, float* distances);

  void (*widen_halves)(const uint16_t* halves, size_t count, float* floats);
};

}  // namespace wimble
