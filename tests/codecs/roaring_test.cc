#include "codecs/roaring.h"

#include <gtest/gtest.h>

#include <random>

#include "base/context.h"
#include "support/errors.h"

namespace wimble {
namespace {

constexpr uint32_t kUniverse = 3 * 65536;
using Members = std::vector<bool>;

// Each container is empty, sparse, dense, made of runs or full.
std::pair<Roaring, Members> RandomSet(std::mt19937& random) {
  Roaring set;
  Members members(kUniverse);
  for (uint32_t base = 0; base < kUniverse; base += 65536) {
    const auto [count, length] = std::to_array<std::pair<int, uint32_t>>(
        {{0, 1}, {40, 1}, {3000, 1}, {9000, 2}, {30, 2000}, {9, 70000}})[random() % 6];
    for (int i = 0; i < count; ++i) {
      const uint32_t begin = base + random() % 65536;
      const uint32_t end = std::min<uint32_t>(kUniverse, begin + 1 + random() % length);
      set.AddRange({begin, end});
      std::fill(members.begin() + begin, members.begin() + end, true);
    }
  }
  return {set, members};
}

std::vector<uint32_t> Where(const std::function<bool(uint32_t)>& holds) {
  std::vector<uint32_t> values;
  for (uint32_t value = 0; value < kUniverse; ++value) {
    if (holds(value)) values.push_back(value);
  }
  return values;
}

TEST(Roaring, AgreesWithPlainBits) {
  std::mt19937 random(1);
  for (int round = 0; round < 8; ++round) {
    auto left = RandomSet(random);
    auto right = RandomSet(random);
    Roaring& set = left.first;
    const Members& a = left.second;
    const Members& b = right.second;
    const std::vector<uint32_t> values = Where([&](uint32_t v) { return a[v]; });
    ASSERT_EQ(set.ToVector(), values);
    EXPECT_EQ(set.size(), values.size());
    EXPECT_EQ(set.end(), values.empty() ? 0 : values.back() + 1);
    EXPECT_EQ(Roaring::Parse(AsBytes(set.Serialize())).ToVector(), values);
    EXPECT_TRUE(Roaring::Of(values) == set);
    EXPECT_EQ(set.Unite(right.first).ToVector(), Where([&](uint32_t v) { return a[v] || b[v]; }));
    EXPECT_EQ(set.Intersect(right.first).ToVector(),
              Where([&](uint32_t v) { return a[v] && b[v]; }));
    EXPECT_EQ(set.Subtract(right.first).ToVector(),
              Where([&](uint32_t v) { return a[v] && !b[v]; }));

    const uint32_t begin = random() % kUniverse;
    const RowRange range{begin, begin + random() % (kUniverse - begin)};
    const Bitmap bits = set.ToBitmap(range, Context::Default()->memory());
    Members gaps(kUniverse);
    set.VisitGaps(range,
                  [&](RowRange gap) { std::fill_n(gaps.begin() + gap.begin, gap.size(), true); });
    ASSERT_EQ(bits.size(), range.size());
    for (uint32_t v = begin; v < range.end; ++v) {
      if (bits[v - begin] != a[v] || gaps[v] == a[v] || set.Contains(v) != a[v]) FAIL() << v;
    }
    EXPECT_EQ(set.CountBelow(range.end) - set.CountBelow(begin), bits.Count());
    set.Remove(begin);
    EXPECT_EQ(set.ToVector(), Where([&](uint32_t v) { return a[v] && v != begin; }));
  }
}

TEST(Roaring, KeepsLongRunsSmall) {
  const std::string bytes = Roaring::OfRange({0, uint64_t{1} << 32}).Serialize();
  const Roaring all = Roaring::Parse(AsBytes(bytes));
  EXPECT_EQ(all.size(), uint64_t{1} << 32);
  EXPECT_TRUE(all.Contains(UINT32_MAX));
  EXPECT_LT(all.size_bytes(), 8 * bytes.size());
}

TEST(Roaring, RefusesDamageOrStaysConsistent) {
  Roaring set = Roaring::Of(std::to_array<uint32_t>({1, 5, 70000, 140000, 200000}));
  for (int with_runs = 0; with_runs < 2; ++with_runs, set.AddRange({300000, 300100})) {
    const std::string bytes = set.Serialize();
    for (size_t size = 0; size < bytes.size(); ++size) {
      EXPECT_TRUE(
          Throws<CorruptError>([&] { Roaring::Parse(AsBytes(bytes).first(size)); }, "short"));
    }
    for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
      std::string damaged = bytes;
      damaged[bit / 8] = static_cast<char>(damaged[bit / 8] ^ 1 << bit % 8);
      try {
        const std::vector<uint32_t> values = Roaring::Parse(AsBytes(damaged)).ToVector();
        EXPECT_TRUE(std::ranges::adjacent_find(values, std::greater_equal()) == values.end());
      } catch (const CorruptError&) {  // NOLINT(bugprone-empty-catch): a refusal is right too.
      }
    }
  }
}

}  // namespace
}  // namespace wimble
