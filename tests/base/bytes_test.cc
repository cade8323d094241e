#include "base/bytes.h"

#include <gtest/gtest.h>

#include <cmath>

#include "base/numbers.h"

namespace wimble {
namespace {

TEST(ByteReaderTest, RunningOutNamesThePlace) {
  ByteReader reader(AsBytes("\1\2\3"), "the footer");
  EXPECT_EQ(reader.Read<uint16_t>(), 0x0201);
  try {
    WithErrorContext([] { return "a.vortex"; }, [&] { reader.Read<uint16_t>(); });
    ADD_FAILURE();
  } catch (const CorruptError& error) {
    EXPECT_STREQ(error.what(), "a.vortex: the footer is cut short");
  }
  EXPECT_EQ(reader.remaining(), 1);
}

TEST(BytesTest, SizesDoNotOverflow) {
  EXPECT_EQ(CeilDiv(UINT64_MAX, 2), uint64_t{1} << 63);
  EXPECT_EQ(CheckedAdd(UINT64_MAX - 1, 1), UINT64_MAX);
  EXPECT_THROW(CheckedAdd(UINT64_MAX, 1), CorruptError);
  EXPECT_THROW(CheckedMultiply(uint64_t{1} << 32, uint64_t{1} << 32), CorruptError);
}

TEST(NumbersTest, IntegersKeepTheirSign) {
  const Int256 minus_two(-2);
  EXPECT_TRUE(LoadInteger(kNumberTypeOf<int16_t>, &minus_two) == -2);
  EXPECT_TRUE(LoadInteger(kNumberTypeOf<uint64_t>, &minus_two) == UINT64_MAX - 1);
  EXPECT_TRUE(LoadInteger({NumberKind::kSigned, 32}, &minus_two) == -2);
  EXPECT_TRUE(kNumberTypeOf<int64_t>.min() == INT64_MIN);
  EXPECT_TRUE(kNumberTypeOf<uint64_t>.max() == UINT64_MAX);
  EXPECT_TRUE(Int256(kMinInt128) < minus_two && minus_two < Int256(0));
}

TEST(NumbersTest, WidensEveryHalfFloat) {
  for (int half = 0; half < 1 << 16; ++half) {
    const float value = HalfToFloat(half);
    const int exponent = half >> 10 & 31;
    const int fraction = half & 1023;
    ASSERT_EQ(std::signbit(value), half >= 0x8000);
    if (exponent == 31) {
      ASSERT_TRUE(fraction == 0 ? std::isinf(value) : std::isnan(value));
    } else {
      ASSERT_EQ(std::abs(value), exponent == 0 ? std::ldexp(fraction, -24)
                                               : std::ldexp(1024 + fraction, exponent - 25));
    }
  }
}

}  // namespace
}  // namespace wimble
