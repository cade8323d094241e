#include "kernels/bitpack.h"

#include <numeric>
#include "base/format.h"

#include "kernels/isa_test.h"

namespace wimble {
namespace {

// The FastLanes layout, one bit at a time.
std::vector<uint64_t> UnpackBitwise(const std::vector<uint8_t>& packed, unsigned type_bits,
                                    unsigned bit_width) {
  constexpr unsigned kOrder[] = {0, 4, 2, 6, 1, 5, 3, 7};
  const unsigned lanes = 1024 / type_bits;
  std::vector<uint64_t> values(1024);
  for (unsigned lane = 0; lane < lanes; ++lane) {
    for (unsigned bit = 0; bit < type_bits * bit_width; ++bit) {
      const unsigned row = bit / bit_width;
      const unsigned word = bit / type_bits * lanes + lane;
      values[kOrder[row / 8] * 16 + row % 8 * 128 + lane] |=
          uint64_t{BitAt(packed.data(), word * type_bits + bit % type_bits)} << (bit % bit_width);
    }
  }
  return values;
}

class BitpackTest : public IsaTest<BitpackKernels> {
 protected:
  // Calls `check(width, bit_width, packed, values)` on a random block of every kind.
  template <class Check>
  void ForEachBlock(const Check& check) {
    for (const unsigned width : {1, 2, 4, 8}) {
      for (unsigned bit_width = 0; bit_width <= 8 * width; ++bit_width) {
        SCOPED_TRACE(Format("{} bits of {}", bit_width, 8 * width));
        const std::vector<uint8_t> packed = RandomBytes(PackedBlockSize(bit_width));
        check(width, bit_width, packed, UnpackBitwise(packed, 8 * width, bit_width));
      }
    }
  }
};
WIMBLE_FOR_EACH_ISA(BitpackTest);

TEST_P(BitpackTest, UnpacksAndAddsTheBase) {
  ForEachBlock([&](size_t width, unsigned bit_width, const auto& packed, const auto& values) {
    for (const uint64_t base : {uint64_t{0}, random_()}) {
      std::vector<uint8_t> out = RandomBytes(kBlockRows * width);
      kernels().unpack(width, bit_width, packed.data(), base, out.data());
      for (size_t i = 0; i < kBlockRows; ++i) {
        ASSERT_EQ(ValueAt(out, width, i), (values[i] + base) & LowMask(8 * width)) << i;
      }
    }
  });
}

TEST_P(BitpackTest, PacksOnlyTheLowBits) {
  ForEachBlock([&](size_t width, unsigned bit_width, const auto& packed, const auto& values) {
    const uint64_t base = random_();
    std::vector<uint8_t> in(kBlockRows * width);
    for (size_t i = 0; i < kBlockRows; ++i) {
      const uint64_t value = (values[i] | (random_() & ~LowMask(bit_width))) + base;
      std::memcpy(&in[i * width], &value, width);
    }
    std::vector<uint8_t> out = RandomBytes(packed.size());
    kernels().pack(width, bit_width, in.data(), base, out.data());
    ASSERT_EQ(out, packed);
  });
}

TEST_P(BitpackTest, TestsRangesWithoutUnpacking) {
  ForEachBlock([&](size_t width, unsigned bit_width, const auto& packed, const auto& values) {
    const uint64_t low = std::min(values[1], values[2]);
    const uint64_t high = std::max(values[1], values[2]);
    const uint64_t top = LowMask(bit_width);
    const std::pair<uint64_t, uint64_t> ranges[] = {
        {low, high}, {low, low}, {0, low}, {high, top}, {0, top}};
    for (const auto& [min, max] : ranges) {
      std::vector<uint64_t> bits(kBlockRows / 64, random_());
      kernels().in_range(width, bit_width, packed.data(), min, max, bits.data());
      for (size_t i = 0; i < kBlockRows; ++i) {
        ASSERT_EQ(BitAt(bits.data(), i), min <= values[i] && values[i] <= max) << i;
      }
    }
  });
}

TEST_P(BitpackTest, UnpacksChosenValuesOfSeveralBlocks) {
  ForEachBlock([&](size_t width, unsigned bit_width, const auto& packed, const auto& values) {
    std::vector<uint8_t> blocks = RandomBytes(packed.size());
    blocks.insert(blocks.end(), packed.begin(), packed.end());
    std::vector<uint32_t> positions(kBlockRows);
    std::iota(positions.rbegin(), positions.rend(), 2000);
    std::vector<uint8_t> out(kBlockRows * width);
    kernels().unpack_at(width, bit_width, blocks.data(), 77, positions.data(), 1024U - 2000U,
                        kBlockRows, out.data());
    for (size_t i = 0; i < kBlockRows; ++i) {
      ASSERT_EQ(ValueAt(out, width, i), (values[positions[i] - 2000] + 77) & LowMask(8 * width));
    }
  });
}

}  // namespace
}  // namespace wimble
