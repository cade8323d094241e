#include "query/sort.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "support/arrays.h"

namespace wimble {
namespace {

constexpr uint64_t kAmple = uint64_t{1} << 40;
constexpr uint64_t kTight = uint64_t{1} << 20;

class Slices final : public BatchReader {
 public:
  explicit Slices(Array rows) : schema_{"", rows.type, false}, rows_(std::move(rows)) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override {
    const uint64_t count = std::min<uint64_t>(700, rows_.length - given_);
    if (count == 0) return std::nullopt;
    return Slice(rows_, std::exchange(given_, given_ + count), count, TestMemory());
  }

 private:
  Schema schema_;
  Array rows_;
  uint64_t given_ = 0;
};

// The original place of each row of the result.
std::vector<uint32_t> SortedPlaces(const Array& keys, SortKey key, uint64_t memory_limit,
                                   std::optional<uint64_t> limit = {}) {
  std::vector<uint32_t> places(keys.length);
  std::iota(places.begin(), places.end(), 0);
  const Array numbers{MakeType(TypeId::kUInt32), keys.length, {}, BufferOf(places)};
  const auto context = std::make_shared<Context>();
  context->set_memory_limit(memory_limit);
  const auto sorted =
      Sort(context, std::make_unique<Slices>(StructArray({{"key", keys}, {"place", numbers}})),
           {{key}, limit});
  places.clear();
  while (const std::optional<Array> batch = sorted->Next()) {
    const auto* found = batch->children[1].values.As<uint32_t>();
    places.insert(places.end(), found, found + batch->length);
  }
  return places;
}

// Nulls are least.
template <class T>
std::vector<uint32_t> StablePlaces(const std::vector<std::optional<T>>& keys, bool ascending) {
  std::vector<uint32_t> places(keys.size());
  std::iota(places.begin(), places.end(), 0);
  std::stable_sort(places.begin(), places.end(), [&](uint32_t a, uint32_t b) {
    return ascending ? keys[a] < keys[b] : keys[b] < keys[a];
  });
  return places;
}

// Enough rows for threads to share them, and for more runs than one merge takes.
TEST(Sort, OrdersNumbersWithinAnyBudget) {
  Random random(1);
  std::vector<std::optional<int64_t>> keys(150'000);
  for (auto& key : keys) {
    if (random() % 50 != 0) key = static_cast<int64_t>(random()) >> (random() % 64);
  }
  std::vector<uint32_t> expected = StablePlaces(keys, true);
  const Array array = NumberArray(keys);
  for (const uint64_t budget : {kAmple, kTight}) {
    EXPECT_TRUE(SortedPlaces(array, {0, true, true}, budget) == expected) << budget;
  }
  for (const uint64_t limit : {20'000, 100, 0}) {
    expected.resize(limit);
    EXPECT_TRUE(SortedPlaces(array, {0, true, true}, kTight, limit) == expected) << limit;
  }
}

TEST(Sort, OrdersTextsThatAgreeForLong) {
  Random random(2);
  std::vector<std::optional<std::string>> keys(4000);
  for (auto& key : keys) {
    if (random() % 50 == 0) continue;
    key.emplace(random() % 3 * 55 + random() % 9, 'a');
    for (uint64_t left = random() % 4; left != 0; --left) *key += "\0a\xFF"[random() % 3];
  }
  const Array array = TextArray(keys, TypeId::kBinaryView);
  for (const bool ascending : {true, false}) {
    const std::vector<uint32_t> expected = StablePlaces(keys, ascending);
    for (const uint64_t budget : {kAmple, kTight}) {
      EXPECT_TRUE(SortedPlaces(array, {0, ascending, ascending}, budget) == expected) << budget;
    }
  }
}

TEST(Sort, GivesOneOrderForAnyTypeWhetherOrNotItSpills) {
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const TypePtr type = RandomType(random, {.max_depth = 2});
    const Array keys = RandomArray(random, type, 3000);
    const SortKey key{0, seed % 2 == 0, seed % 3 == 0};
    if (ToString(*type).find("day_") != std::string::npos) {  // An interval of several parts.
      EXPECT_THROW(SortedPlaces(keys, key, kTight), InvalidArgumentError) << ToString(*type);
    } else {
      EXPECT_TRUE(SortedPlaces(keys, key, kTight) == SortedPlaces(keys, key, kAmple))
          << ToString(*type);
    }
  }
}

}  // namespace
}  // namespace wimble
