#include "kernels/distances.h"

#include <cmath>
#include <numeric>

#include "base/numbers.h"
#include "kernels/isa_test.h"

namespace wimble {
namespace {

using DistancesTest = IsaTest<DistanceKernels>;
WIMBLE_FOR_EACH_ISA(DistancesTest);

template <class T>
void CheckDistances(const DistanceKernels& kernels, size_t dimension, std::mt19937_64& random) {
  constexpr size_t kCount = 3;
  std::vector<T> values((1 + kCount) * dimension);
  for (T& value : values) value = std::normal_distribution<T>()(random);
  const T* query = values.data();
  for (const Metric metric : {Metric::kL2, Metric::kCosine, Metric::kDot}) {
    std::vector<float> found(kCount);
    std::vector<float> portable(kCount);
    kernels.measure(metric, sizeof(T), dimension, query, query + dimension, kCount, found.data());
    Kernels<DistanceKernels>(Isa::kBaseline)
        .measure(metric, sizeof(T), dimension, query, query + dimension, kCount, portable.data());
    EXPECT_EQ(found, portable);
    for (size_t i = 0; i < kCount; ++i) {
      const T* vector = query + (1 + i) * dimension;
      const auto dot = [&](const T* a, const T* b) {
        return std::inner_product(a, a + dimension, b, 0.0);
      };
      const double both = dot(query, vector);
      const double expected =
          metric == Metric::kL2    ? dot(query, query) - 2 * both + dot(vector, vector)
          : metric == Metric::kDot ? 1 - both
                                   : 1 - both / std::sqrt(dot(query, query) * dot(vector, vector));
      EXPECT_NEAR(found[i], expected, 1e-4 * (1 + std::fabs(expected))) << dimension;
    }
  }
}

TEST_P(DistancesTest, MatchPlainSumsAndThePortableBuild) {
  for (const size_t dimension : kOddCounts) {
    CheckDistances<float>(kernels(), dimension, random_);
    CheckDistances<double>(kernels(), dimension, random_);
  }
}

TEST_P(DistancesTest, WidenEveryHalf) {
  std::vector<uint16_t> halves(1 << 16);
  std::iota(halves.begin(), halves.end(), 0);
  std::vector<float> floats(halves.size());
  kernels().widen_halves(halves.data(), halves.size(), floats.data());
  EXPECT_TRUE(std::ranges::all_of(halves, [&](uint16_t half) {
    return std::bit_cast<uint32_t>(floats[half]) == std::bit_cast<uint32_t>(HalfToFloat(half));
  }));
}

}  // namespace
}  // namespace wimble
