#include "kernels/values.h"

#include "kernels/isa_test.h"

namespace wimble {
namespace {

using ValuesTest = IsaTest<ValueKernels>;
WIMBLE_FOR_EACH_ISA(ValuesTest);

TEST_P(ValuesTest, ResizesBetweenAllWidths) {
  for (uint8_t width = 1; width <= 32; width *= 2) {
    for (size_t out_width = 1; out_width <= 32; out_width *= 2) {
      for (const size_t count : {1, 7, 33, 130}) {
        const bool is_signed = width > 8 || count % 3 == 0 || count == 7;
        const NumberType type{is_signed ? NumberKind::kSigned : NumberKind::kUnsigned, width};
        const std::vector<uint8_t> values = RandomBytes(count * width);
        std::vector<uint8_t> expected;
        for (size_t i = 0; i < count; ++i) {
          const uint8_t* value = &values[i * width];
          const uint8_t sign = is_signed && value[width - 1] >= 0x80 ? 0xFF : 0;
          for (size_t at = 0; at < out_width; ++at)
            expected.push_back(at < width ? value[at] : sign);
        }
        std::vector<uint8_t> out(expected.size());
        kernels().resize(type, values.data(), count, out_width, out.data());
        ASSERT_EQ(out, expected) << int{width} << " to " << out_width;
      }
    }
  }
}

TEST_P(ValuesTest, PicksValuesOfAnyWidth) {
  for (const size_t width : {0, 1, 2, 3, 4, 8, 16, 21, 32}) {
    const std::vector<uint8_t> values = RandomBytes(50 * width);
    for (const size_t count : kOddCounts) {
      std::vector<uint32_t> picks(count);
      std::vector<uint8_t> expected;
      for (uint32_t& pick : picks) {
        pick = random_() % 50;
        for (size_t at = 0; at < width; ++at) expected.push_back(values[pick * width + at]);
      }
      std::vector<uint8_t> out(expected.size());
      kernels().pick(width, values.data(), picks.data(), count, out.data());
      ASSERT_EQ(out, expected) << width;
    }
  }
}

TEST_P(ValuesTest, ClampsAndReportsCodesBeyondTheTable) {
  for (const size_t width : {1, 2, 4, 8}) {
    for (const size_t count : kOddCounts) {
      // The last would pass for 0 if it were truncated.
      for (const uint64_t odd_code :
           {uint64_t{99}, uint64_t{100}, uint64_t{1} << (8 * width - 1)}) {
        std::vector<uint8_t> codes(count * width);
        for (size_t i = 0; i < count; ++i) codes[i * width] = random_() % 100;
        std::memcpy(&codes[random_() % count * width], &odd_code, width);
        std::vector<uint32_t> picks(count);
        ASSERT_EQ(kernels().to_picks(width, codes.data(), count, 100, picks.data()),
                  odd_code < 100);
        for (size_t i = 0; i < count; ++i) {
          ASSERT_EQ(picks[i], std::min<uint64_t>(ValueAt(codes, width, i), 99));
        }
      }
    }
  }
}

TEST_P(ValuesTest, FindsTheGreatestAndAddsUpSizes) {
  for (const size_t width : {1, 2, 4, 8}) {
    for (const size_t count : kOddCounts) {
      const std::vector<uint8_t> any = RandomBytes(count * width);
      std::vector<uint8_t> small(count * width);
      for (size_t i = 0; i < count; ++i) small[i * width] = any[i];
      for (const std::vector<uint8_t>& sizes : {any, small}) {
        std::vector<uint32_t> ends(count);
        const uint64_t last = kernels().to_ends(width, sizes.data(), count, 7, ends.data());
        UInt128 end = 7;
        uint64_t greatest = 0;
        for (size_t i = 0; i < count; ++i) {
          greatest = std::max(greatest, ValueAt(sizes, width, i));
          ASSERT_EQ(ends[i], static_cast<uint32_t>(end += ValueAt(sizes, width, i)));
        }
        ASSERT_TRUE(end >> 32 == 0 ? last == end : last >> 32 != 0);
        ASSERT_EQ(kernels().greatest(width, sizes.data(), count), greatest);
      }
    }
  }
}

TEST_P(ValuesTest, RepeatsRunsFromTheMiddleOfOne) {
  for (const size_t width : {1, 2, 4, 8, 16}) {
    const std::vector<uint8_t> values = RandomBytes(std::size(kOddCounts) * width);
    std::vector<uint32_t> ends;
    std::vector<uint8_t> expected;
    for (const size_t count : kOddCounts) {
      const uint8_t* value = &values[ends.size() * width];
      for (size_t i = 0; i < count; ++i) expected.insert(expected.end(), value, value + width);
      ends.push_back(50 + expected.size() / width);
    }
    expected.resize(expected.size() - 9 * width);
    std::vector<uint8_t> out(expected.size() + kBufferPadding);
    kernels().repeat(width, values.data(), ends.data(), 50, ends.back() - 9, out.data());
    out.resize(expected.size());
    ASSERT_EQ(out, expected) << width;
  }
}

TEST_P(ValuesTest, PutsPartsTogether) {
  const uint16_t table[8] = {1, 0x302, 0xFFFF, 4, 0x8000, 6, 7, 0x900};
  for (const uint8_t width : {1, 2, 4, 8}) {
    for (const size_t count : kOddCounts) {
      const std::vector<uint8_t> values = RandomBytes(count * width);
      std::vector<uint16_t> picked(count);
      std::vector<uint8_t> joined(count * width);
      std::vector<uint64_t> sums(count, 5);
      const NumberType type{count % 2 == 0 ? NumberKind::kSigned : NumberKind::kUnsigned, width};
      kernels().pick_of_eight(table, width, values.data(), count, picked.data());
      kernels().multiply_add(type, values.data(), count, 86'400'000'000, sums.data(), sums.data());
      if (width >= 4)
        kernels().join_bits(width, picked.data(), 13, values.data(), count, joined.data());
      for (size_t i = 0; i < count; ++i) {
        const uint64_t value = ValueAt(values, width, i);
        ASSERT_EQ(picked[i], table[value % 8]);
        ASSERT_EQ(sums[i], static_cast<uint64_t>(LoadInteger(type, &value) * 86'400'000'000 + 5));
        ASSERT_EQ(ValueAt(joined, width, i), width < 4 ? 0 : uint64_t{picked[i]} << 13 | value);
      }
    }
  }
}

TEST_P(ValuesTest, ScalesWithARoundingAfterEachStep) {
  const auto check = [&]<class Integer, class Float>(Integer, Float first, Float second) {
    for (unsigned bits = 1; bits < 8 * sizeof(Integer); ++bits) {
      std::vector<Integer> values(kOddCounts[bits % std::size(kOddCounts)]);
      for (Integer& value : values) value = static_cast<int64_t>(random_()) >> (63 - bits);
      values.back() = static_cast<Integer>(bits % 2 == 0 ? LowMask(bits) : ~LowMask(bits));
      std::vector<Float> out(values.size());
      kernels().scale_to_float(sizeof(Float), values.data(), values.size(), first, second,
                               out.data());
      for (size_t i = 0; i < values.size(); ++i) {
        ASSERT_EQ(out[i], static_cast<Float>(values[i]) * first * second) << values[i];
      }
    }
  };
  check(int32_t{}, 1e3F, 1e-5F);
  check(int64_t{}, 1e12, 1e-14);
}

}  // namespace
}  // namespace wimble
