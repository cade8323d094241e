#include "kernels/masks.h"

#include <cmath>
#include <limits>

#include "kernels/isa_test.h"

namespace wimble {
namespace {

using MasksTest = IsaTest<MaskKernels>;
WIMBLE_FOR_EACH_ISA(MasksTest);

std::vector<uint64_t> WordsFor(size_t count) { return std::vector<uint64_t>(CeilDiv(count, 64)); }

TEST_P(MasksTest, IntegerRangesWrap) {
  for (const size_t width : {1, 2, 4, 8}) {
    const uint64_t top = LowMask(8 * width);
    for (const size_t count : kOddCounts) {
      const std::vector<uint8_t> values = RandomBytes(count * width);
      const uint64_t min = ValueAt(values, width, random_() % count);
      for (const uint64_t span : {uint64_t{0}, top, (ValueAt(values, width, 0) - min) & top}) {
        std::vector<uint64_t> bits = WordsFor(count);
        kernels().in_range(width, values.data(), count, min, span, bits.data());
        for (size_t i = 0; i < count; ++i) {
          ASSERT_EQ(BitAt(bits.data(), i), ((ValueAt(values, width, i) - min) & top) <= span)
              << "value " << i << " of " << count << ", width " << width;
        }
      }
    }
  }
}

TEST_P(MasksTest, FloatRangesCompareAsDoubles) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double edges[] = {-kInfinity, -1.5, -0.0, 0.0, 0.1, 0.1F, kInfinity, std::nan("")};
  const auto check = [&]<class T>(T) {
    for (int round = 0; round < 200; ++round) {
      std::vector<T> values(kOddCounts[round % std::size(kOddCounts)]);
      for (T& value : values) value = static_cast<T>(edges[random_() % 8]);
      const double min = edges[random_() % 7];
      const double max = edges[random_() % 7];
      const bool nan = round % 2 == 0;
      std::vector<uint64_t> bits = WordsFor(values.size());
      kernels().in_float_range(sizeof(T), values.data(), values.size(), min, max, nan, bits.data());
      for (size_t i = 0; i < values.size(); ++i) {
        const double value = values[i];
        ASSERT_EQ(BitAt(bits.data(), i), std::isnan(value) ? nan : min <= value && value <= max);
      }
    }
  };
  check(float{});
  check(double{});
}

TEST_P(MasksTest, PicksBits) {
  for (const size_t table_bits : {1, 33, 64, 65, 5000}) {
    const std::vector<uint8_t> table = RandomBytes(CeilDiv(table_bits, 8) + kBufferPadding);
    for (const size_t count : kOddCounts) {
      std::vector<uint32_t> picks(count);
      for (uint32_t& pick : picks) pick = random_() % table_bits;
      std::vector<uint64_t> bits = WordsFor(count);
      kernels().pick(table.data(), picks.data(), count, bits.data());
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(BitAt(bits.data(), i), BitAt(table.data(), picks[i]));
      }
    }
  }
}

TEST_P(MasksTest, PicksBitsByTheLowByteOfACode) {
  const std::vector<uint8_t> table = RandomBytes(32);
  for (const size_t width : {1, 2, 4, 8}) {
    for (const size_t count : kOddCounts) {
      const std::vector<uint8_t> codes = RandomBytes(count * width);
      std::vector<uint64_t> bits = WordsFor(count);
      kernels().pick_few(table.data(), width, codes.data(), count, bits.data());
      for (size_t i = 0; i < count; ++i) {
        ASSERT_EQ(BitAt(bits.data(), i), BitAt(table.data(), codes[i * width]));
      }
    }
  }
}

TEST_P(MasksTest, CountsOnlyTheBitsAskedFor) {
  const std::vector<uint8_t> bits = RandomBytes(40 + kBufferPadding);
  uint64_t expected = 0;
  for (size_t count = 0; count < 320; expected += BitAt(bits.data(), count++) ? 1 : 0) {
    ASSERT_EQ(kernels().count(bits.data(), count), expected);
  }
}

TEST_P(MasksTest, RanksMarkedPlaces) {
  for (const size_t word_count : {0, 1, 3, 50}) {
    std::vector<uint64_t> marks(word_count);
    std::vector<uint64_t> counted(word_count);
    for (uint64_t& word : marks) word = random_() % 4 == 0 ? 0 - random_() % 2 : random_();
    for (uint64_t& word : counted) word = random_() % 4 == 0 ? 0 - random_() % 2 : random_();
    std::vector<uint64_t> expected;
    for (size_t bit = 0, ahead = 0; bit < 64 * word_count; ++bit) {
      if (BitAt(marks.data(), bit)) expected.push_back(ahead);
      ahead += BitAt(counted.data(), bit) ? 1 : 0;
    }
    std::vector<uint64_t> ranks(expected.size());
    kernels().rank(marks.data(), counted.data(), word_count, ranks.data());
    ASSERT_EQ(ranks, expected);
  }
}

TEST_P(MasksTest, ListsSetBitsAtAnyDensity) {
  for (const uint64_t one_in : {1, 2, 10, 30, 200, 100'000}) {
    for (const size_t word_count : {0, 1, 3, 50}) {
      std::vector<uint64_t> words(word_count);
      std::vector<uint32_t> expected;
      for (uint32_t i = 0; i < 64 * word_count; ++i) {
        if (random_() % one_in != 0) continue;
        words[i / 64] |= uint64_t{1} << (i % 64);
        expected.push_back(i);
      }
      std::vector<uint32_t> indices(expected.size() + kBufferPadding / sizeof(uint32_t));
      kernels().to_indices(words.data(), word_count, indices.data());
      indices.resize(expected.size());
      ASSERT_EQ(indices, expected);
    }
  }
}

}  // namespace
}  // namespace wimble
