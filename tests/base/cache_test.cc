#include "base/cache.h"

#include <gtest/gtest.h>

#include <thread>

namespace wimble {
namespace {

struct Value {
  uint64_t id;
  uint64_t size;
  uint64_t size_bytes() const { return size; }
};

class CacheTest : public testing::Test {
 protected:
  // Three entries of the usual size fit in either share.
  static constexpr uint64_t kCapacity = 70'000;

  // Gets the entry, and returns whether it was there already.
  static bool Hit(const CacheScope& scope, uint64_t id, Reuse reuse = Reuse::kLater,
                  uint64_t size = 10'000) {
    bool hit = true;
    const auto make = [&] {
      hit = false;
      return Value{id, size};
    };
    EXPECT_EQ(scope.Get({id}, reuse, make)->id, id);
    return hit;
  }

  std::shared_ptr<Cache> cache_ = std::make_shared<Cache>(kCapacity);
  CacheScope scope_{cache_};
};

TEST_F(CacheTest, DropsTheLeastRecentlyUsed) {
  for (const uint64_t id : {1, 2, 3, 1, 4}) Hit(scope_, id);
  for (const uint64_t id : {1, 3, 4}) EXPECT_TRUE(Hit(scope_, id));
  EXPECT_FALSE(Hit(scope_, 2));
}

TEST_F(CacheTest, AScanDoesNotEvictWhatPointReadsUse) {
  Hit(scope_, 1);
  Hit(scope_, 2, Reuse::kSoon);
  EXPECT_TRUE(Hit(scope_, 2));
  for (uint64_t id = 10; id < 100; ++id) Hit(scope_, id, Reuse::kSoon);
  EXPECT_TRUE(Hit(scope_, 1));
  EXPECT_TRUE(Hit(scope_, 2));
  EXPECT_FALSE(Hit(scope_, 10, Reuse::kSoon));
}

TEST_F(CacheTest, AnEntryTooLargeToKeepEvictsNothing) {
  Hit(scope_, 1);
  EXPECT_FALSE(Hit(scope_, 2, Reuse::kLater, kCapacity));
  EXPECT_FALSE(Hit(scope_, 2, Reuse::kLater, kCapacity));
  EXPECT_TRUE(Hit(scope_, 1));
}

TEST_F(CacheTest, EntriesBelongToTheirScope) {
  Hit(scope_, 1);
  const uint64_t size = cache_->size_bytes();
  EXPECT_FALSE(Hit(CacheScope(cache_), 1));
  EXPECT_EQ(cache_->size_bytes(), size);
  cache_->set_capacity(0);
  EXPECT_EQ(cache_->size_bytes(), 0);
}

TEST_F(CacheTest, EachTypeHasKeysOfItsOwn) {
  struct Other : Value {};
  Hit(scope_, 1);
  EXPECT_EQ(scope_.Get({1}, Reuse::kLater, [] { return Other{{7, 10}}; })->id, 7);
  EXPECT_TRUE(Hit(scope_, 1));
}

TEST_F(CacheTest, StaysWithinItsCapacityAcrossThreads) {
  const auto use = [&](Reuse reuse) {
    for (uint64_t i = 0; i < 5000; ++i) {
      Hit(scope_, i * i % 11, reuse);
      ASSERT_LE(cache_->size_bytes(), kCapacity + 22'000);  // Each adds one before it evicts.
    }
  };
  std::thread other(use, Reuse::kSoon);
  use(Reuse::kLater);
  other.join();
  EXPECT_LE(cache_->size_bytes(), kCapacity);
}

TEST_F(CacheTest, PromotionsStayWithinItsCapacity) {
  for (uint64_t id = 1; id <= 3; ++id) Hit(scope_, id);
  for (uint64_t id = 4; id <= 6; ++id) Hit(scope_, id, Reuse::kSoon);
  for (uint64_t id = 4; id <= 6; ++id) EXPECT_TRUE(Hit(scope_, id));
  Hit(scope_, 7, Reuse::kSoon);
  EXPECT_LE(cache_->size_bytes(), kCapacity);
}

}  // namespace
}  // namespace wimble
