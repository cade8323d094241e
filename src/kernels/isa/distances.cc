#include "kernels/distances.h"

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

// Element i of a vector goes to sum i % (kSumBytes / its width), whatever the instruction set.
constexpr size_t kSumBytes = 128;
constexpr size_t kSumVectors = kSumBytes / kVectorSize;

// The sum of `term(a[i], b[i])`, where `term` takes numbers or vectors of them.
template <class T, class Term>
[[gnu::always_inline]] inline T SumOfTerms(const T* a, const T* b, size_t count, const Term& term) {
  constexpr size_t kStep = kSumBytes / sizeof(T);
  T total = 0;
  size_t at = 0;
  if (count >= kStep) {
    Vector<T> sums[kSumVectors] = {};
    for (; at + kStep <= count; at += kStep) {
      for (size_t i = 0; i < kSumVectors; ++i) {
        const size_t first = at + i * kLanes<T>;
        sums[i] += term(LoadVector<T>(a + first), LoadVector<T>(b + first));
      }
    }
    for (size_t half = kSumVectors / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) sums[i] += sums[i + half];
    }
    T lanes[kLanes<T>];
    StoreVector(lanes, sums[0]);
#pragma GCC unroll 4
    for (size_t half = kLanes<T> / 2; half > 0; half /= 2) {
      for (size_t i = 0; i < half; ++i) lanes[i] += lanes[i + half];
    }
    total = lanes[0];
  }
  for (; at < count; ++at) total += term(a[at], b[at]);
  return total;
}

template <class T>
void MeasureAll(Metric metric, size_t dimension, const T* query, const T* vector, size_t count,
                float* distances) {
  const auto product = [](auto a, auto b) { return a * b; };
  const auto squared_gap = [](auto a, auto b) { return (a - b) * (a - b); };
  const double query_norm =
      metric == Metric::kCosine ? SumOfTerms(query, query, dimension, product) : 0;
  for (size_t i = 0; i < count; ++i, vector += dimension) {
    if (metric == Metric::kL2) {
      distances[i] = SumOfTerms(query, vector, dimension, squared_gap);
      continue;
    }
    double similarity = SumOfTerms(query, vector, dimension, product);
    if (metric == Metric::kCosine) {
      similarity /= __builtin_sqrt(query_norm * SumOfTerms(vector, vector, dimension, product));
    }
    distances[i] = 1 - similarity;
  }
}

void Measure(Metric metric, size_t width, size_t dimension, const void* query, const void* vectors,
             size_t count, float* distances) {
  if (width == sizeof(float)) {
    MeasureAll(metric, dimension, static_cast<const float*>(query),
               static_cast<const float*>(vectors), count, distances);
  } else {
    MeasureAll(metric, dimension, static_cast<const double*>(query),
               static_cast<const double*>(vectors), count, distances);
  }
}

// HalfToFloat without its branch, so that the loop is vectorized.
void WidenHalves(const uint16_t* halves, size_t count, float* floats) {
  for (size_t i = 0; i < count; ++i) {
    const uint32_t half = halves[i];
    const float rebiased = __builtin_bit_cast(float, (half & 0x7FFFU) << 13) * 0x1p112F;
    const uint32_t beyond = (half & 0x7C00U) == 0x7C00U ? 0x7F800000U : 0;
    floats[i] = __builtin_bit_cast(
        float, __builtin_bit_cast(uint32_t, rebiased) | beyond | (half & 0x8000U) << 16);
  }
}

}  // namespace

template <>
const DistanceKernels& KernelsFor<DistanceKernels, WIMBLE_ISA>() {
  static constexpr DistanceKernels kTable{.measure = Measure, .widen_halves = WidenHalves};
  return kTable;
}

}  // namespace wimble
