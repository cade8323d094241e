// Round trips, and sizes against the entropy of numbers whose distribution is known.
#include <gtest/gtest.h>

#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "codecs/pco/pco.h"

namespace wimble::pco {
namespace {

size_t TotalSize(const EncodedChunk& chunk) {
  size_t size = chunk.metadata.size();
  for (const Buffer& page : chunk.pages) size += page.size();
  return size;
}

class PcoEncoderTest : public testing::Test {
 protected:
  static constexpr size_t kCount = 40000;

  // Expects the same bits back, and returns the encoded size.
  size_t RoundTrip(NumberType type, const void* values, size_t count, size_t page_values) {
    const EncodedChunk chunk = EncodeChunk(type, values, count, page_values, *memory_);
    const ChunkDecoder decoder(Header(), chunk.metadata.bytes(), type, *memory_);
    EXPECT_EQ(chunk.pages.size(), CeilDiv(count, page_values));
    std::vector<uint8_t> decoded(count * type.width);
    size_t done = 0;
    for (size_t i = 0; i < chunk.pages.size(); ++i) {
      const size_t page_count = std::min(page_values, count - done);
      EXPECT_EQ(chunk.page_counts[i], page_count);
      decoder.DecodePage(chunk.pages[i].bytes(), page_count, &decoded[done * type.width], *memory_);
      done += page_count;
    }
    EXPECT_EQ(std::memcmp(decoded.data(), values, decoded.size()), 0);
    return TotalSize(chunk);
  }

  template <class T>
  static std::vector<T> Generate(const std::function<T(int64_t)>& make) {
    std::vector<T> values(kCount);
    for (size_t i = 0; i < kCount; ++i) values[i] = make(static_cast<int64_t>(i));
    return values;
  }

  template <class T>
  double BitsPerNumber(const std::function<T(int64_t)>& make) {
    const std::vector<T> values = Generate(make);
    return 8.0 * static_cast<double>(RoundTrip(kNumberTypeOf<T>, values.data(), kCount, 8192)) /
           kCount;
  }

  int64_t Below(uint64_t limit) { return static_cast<int64_t>(random_() % limit); }
  double Real(uint64_t limit) { return static_cast<double>(Below(limit)); }

  // Structured numbers of any type, some replaced by extremes and noise.
  std::vector<uint8_t> RandomNumbers(NumberType type, size_t count) {
    const uint64_t sign = uint64_t{1} << (8 * type.width - 1);
    const uint64_t infinity = type.width == 2   ? 0x7C00
                              : type.width == 4 ? 0x7F800000
                                                : 0x7FF0000000000000;
    const uint64_t extremes[] = {0,        1,        sign,         sign - 1,        ~uint64_t{0},
                                 sign + 1, infinity, infinity + 1, infinity | sign, infinity - 1};
    const double scales[] = {1, 0.01, 0.25, 1.0 / 3, 1e20, 1e-42};
    const double scale = scales[Below(6)];
    const uint64_t step = Below(2) == 0 ? 1 : random_() >> Below(64);
    const uint64_t range = uint64_t{1} << Below(24);
    const uint64_t odd_one_in = uint64_t{1} << Below(14);
    const int64_t shape = Below(4);
    const auto period = static_cast<size_t>(1 + Below(90));

    std::vector<int64_t> integers(count);
    std::vector<uint8_t> bytes(count * type.width);
    for (size_t i = 0; i < count; ++i) {
      int64_t& integer = integers[i];
      integer = Below(range) - static_cast<int64_t>(range / 2);
      if (shape == 1 && i >= 1) integer += integers[i - 1];
      if (shape == 2 && i >= 2) integer += 2 * integers[i - 1] - integers[i - 2];
      if (shape == 3 && i >= period) integer = integers[i - period];

      uint64_t bits = static_cast<uint64_t>(integer) * step;
      const double real = static_cast<double>(integer) * scale;
      if (type.kind == NumberKind::kFloat && type.width > 2) {
        bits = type.width == 8 ? std::bit_cast<uint64_t>(real)
                               : std::bit_cast<uint32_t>(static_cast<float>(real));
      }
      if (Below(odd_one_in) == 0) bits = Below(2) == 0 ? extremes[Below(10)] : random_();
      CopyBytes(&bytes[i * type.width], &bits, type.width);
    }
    return bytes;
  }

  std::shared_ptr<Memory> memory_ = std::make_shared<Memory>(MakeBufferPool());
  std::mt19937_64 random_{1};
};

TEST_F(PcoEncoderTest, RoundTripsEveryTypeAndShape) {
  constexpr size_t kCounts[] = {1, 2, 3, 8, 65, 255, 256, 257, 258, 1001, 5000};
  constexpr size_t kPageSizes[] = {1, 3, 256, 300, 8192, 8192};
  for (uint64_t seed = 0; seed < 900 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    random_.seed(seed);
    const NumberType type{static_cast<NumberKind>(seed % 3),
                          static_cast<uint8_t>(2 << seed / 3 % 3)};
    const size_t count = kCounts[Below(std::size(kCounts))];
    const size_t page_values = kPageSizes[Below(std::size(kPageSizes))];
    RoundTrip(type, RandomNumbers(type, count).data(), count, page_values);
  }
  EXPECT_EQ(memory_->used(), 0U);
}

TEST_F(PcoEncoderTest, BinsComeCloseToTheEntropy) {
  EXPECT_LT(BitsPerNumber<int32_t>([](int64_t) { return -7; }), 0.01);
  EXPECT_LT(BitsPerNumber<int32_t>([&](int64_t) { return Below(1000) - 500; }), 9.966 * 1.005);
  EXPECT_LT(BitsPerNumber<int32_t>([&](int64_t) { return std::countr_zero(random_()); }), 2 * 1.02);
  EXPECT_LT(BitsPerNumber<int64_t>([&](int64_t) { return (Below(4) << 50) + Below(64); }), 8.05);
  EXPECT_LT(BitsPerNumber<int64_t>([&](int64_t) { return random_(); }), 64.01);
}

TEST_F(PcoEncoderTest, FindsEachMode) {
  EXPECT_LT(BitsPerNumber<int64_t>([&](int64_t) { return (Below(4096) - 99) * 977 + 5; }), 12.05);
  EXPECT_LT(BitsPerNumber<double>([&](int64_t) { return Real(4096) * 0.01; }), 12.05);
  EXPECT_LT(BitsPerNumber<float>([&](int64_t) { return Real(4096) * -0.25; }), 12.05);
  // A base that is found only nearly leaves some adjustments.
  EXPECT_LT(BitsPerNumber<double>([&](int64_t) { return Real(4096) / 255; }), 13.5);
  EXPECT_LT(BitsPerNumber<double>([&](int64_t) {
              return std::ldexp(4096 + Real(4096), static_cast<int>(Below(64)));
            }),
            18.05);
}

TEST_F(PcoEncoderTest, FindsEachDelta) {
  int64_t walk = 0;
  EXPECT_LT(BitsPerNumber<int64_t>([&](int64_t) { return walk += Below(16) - 8; }), 4.05);
  EXPECT_LT(BitsPerNumber<int64_t>([](int64_t i) { return i * i * i; }), 0.05);
  std::vector<int64_t> series(10);
  for (int64_t& level : series) level = Below(1 << 30);
  EXPECT_LT(BitsPerNumber<int64_t>([&](int64_t i) { return series[i % 10] += Below(8); }), 3.2);
}

TEST_F(PcoEncoderTest, EstimatesTheSize) {
  const auto values = Generate<double>([&](int64_t i) { return (Real(300) + 1.0 * i) / 100; });
  const auto size =
      static_cast<double>(RoundTrip(kNumberTypeOf<double>, values.data(), kCount, 8192));
  EXPECT_NEAR(EstimateSize(kNumberTypeOf<double>, values.data(), kCount, *memory_), size,
              0.05 * size);
  EXPECT_EQ(EstimateSize(kNumberTypeOf<double>, nullptr, 0, *memory_), 0U);
}

TEST_F(PcoEncoderTest, WritesTheSameBytesWhateverMemoryHeld) {
  const auto encode = [&](const std::vector<uint8_t>& numbers) {
    const EncodedChunk chunk =
        EncodeChunk(kNumberTypeOf<double>, numbers.data(), 3000, 1001, *memory_);
    std::string bytes(AsText(chunk.metadata.bytes()));
    for (const Buffer& page : chunk.pages) bytes += AsText(page.bytes());
    return bytes;
  };
  for (int round = 0; round < 10; ++round) {
    const std::vector<uint8_t> numbers = RandomNumbers(kNumberTypeOf<double>, 3000);
    const std::string first = encode(numbers);
    encode(RandomNumbers(kNumberTypeOf<double>, 3000));
    EXPECT_TRUE(encode(numbers) == first) << round;
  }
}

TEST_F(PcoEncoderTest, RefusesBadArguments) {
  const int32_t value = 0;
  constexpr NumberType kType = kNumberTypeOf<int32_t>;
  EXPECT_THROW(EncodeChunk(kType, &value, 0, 1, *memory_), InvalidArgumentError);
  EXPECT_THROW(EncodeChunk(kType, &value, kMaxChunkValues + 1, 1, *memory_), InvalidArgumentError);
  EXPECT_THROW(EncodeChunk(kType, &value, 1, 0, *memory_), InvalidArgumentError);
  EXPECT_THROW(EncodeChunk(kNumberTypeOf<int8_t>, &value, 1, 1, *memory_), InvalidArgumentError);
}

}  // namespace
}  // namespace wimble::pco
