#pragma once

#include <gtest/gtest.h>

#include <random>
#include <vector>

#include "base/buffer.h"
#include "kernels/dispatch.h"

namespace wimble {

// Runs each test once for every instruction set, skipping those that this processor lacks.
template <class Table>
class IsaTest : public testing::TestWithParam<Isa> {
 protected:
  void SetUp() override {
    if (GetParam() > BestIsa()) GTEST_SKIP() << "this processor lacks " << IsaName(GetParam());
  }
  const Table& kernels() const { return Kernels<Table>(GetParam()); }

  // Of exactly this size, so that a sanitizer sees any overrun.
  std::vector<uint8_t> RandomBytes(size_t size) {
    std::vector<uint8_t> bytes(size);
    for (uint8_t& byte : bytes) byte = random_();
    return bytes;
  }

  std::mt19937_64 random_{42};
};

#define WIMBLE_FOR_EACH_ISA(Suite)                                                                 \
  INSTANTIATE_TEST_SUITE_P(Each, Suite, testing::Values(Isa::kBaseline, Isa::kAvx2, Isa::kAvx512), \
                           [](const auto& test) { return std::string(IsaName(test.param)); })

// On each side of every vector's and word's edge.
inline constexpr size_t kOddCounts[] = {1,  2,  7,  15, 16,  17,  31,  32,
                                        33, 63, 64, 65, 127, 129, 1025};

inline bool BitAt(const void* bits, size_t index) {
  return (static_cast<const uint8_t*>(bits)[index / 8] >> (index % 8) & 1) != 0;
}

inline uint64_t ValueAt(const std::vector<uint8_t>& values, size_t width, size_t index) {
  uint64_t value = 0;
  std::memcpy(&value, &values[index * width], width);
  return value;
}

inline uint64_t LowMask(unsigned bits) { return bits == 0 ? 0 : ~uint64_t{0} >> (64 - bits); }

}  // namespace wimble
