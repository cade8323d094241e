#include "base/memory.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "base/extent_pool.h"
#include "base/vec.h"

namespace wimble {
namespace {

std::shared_ptr<Memory> NewMemory() { return std::make_shared<Memory>(MakeBufferPool()); }

// Keeps a few buffers of all sizes alive, each marked all through, and checks the marks.
void Churn(Memory& memory, int seed) {
  constexpr size_t kStride = 4096;
  std::mt19937_64 random(seed);
  std::vector<Buffer> live(12);
  for (int round = 0; round < 400; ++round) {
    const size_t slot = random() % live.size();
    const uint8_t mark = seed * live.size() + slot;
    Buffer& buffer = live[slot];
    for (size_t at = 0; at < buffer.size(); at += kStride) ASSERT_EQ(buffer.data()[at], mark);
    for (size_t i = 0; i < kBufferPadding && !buffer.empty(); ++i) {
      ASSERT_EQ(buffer.data()[buffer.size() + i], mark);
    }
    const size_t power = size_t{128} << (random() % 16);
    buffer = memory.Allocate(round % 2 == 0 ? power + random() % power
                                            : power - kBufferPadding + random() % 3 - 1);
    ASSERT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % kBufferAlignment, 0);
    for (size_t at = 0; at < buffer.size(); at += kStride) buffer.Mutable()[at] = mark;
    std::memset(buffer.Mutable() + buffer.size(), mark, kBufferPadding);
  }
}

TEST(BufferPoolTest, BuffersAreAlignedPaddedAndDisjoint) {
  for (const uint64_t limit : {Memory::kUnlimited, uint64_t{200} << 20}) {
    const auto memory = NewMemory();
    memory->set_limit(limit);
    std::thread other([&] { Churn(*memory, 1); });
    Churn(*memory, 2);
    other.join();
    EXPECT_EQ(memory->used(), 0);
  }
}

TEST(BufferPoolTest, ReusesFreedMemory) {
#ifdef WIMBLE_SANITIZED
  GTEST_SKIP() << "the pool defers to the heap under sanitizers";
#endif
  const auto memory = NewMemory();
  for (const size_t size : {100'000, 5'000'000}) {
    memory->Allocate(size).Mutable()[size - 1] = 7;
    EXPECT_EQ(memory->Allocate(size).data()[size - 1], 7);
    EXPECT_EQ(memory->AllocateZeroed(size).data()[size - 1], 0);
  }
}

TEST(BufferPoolTest, AllButTheSmallestBuffersFillWhatLargerOnesLeave) {
#ifdef WIMBLE_SANITIZED
  GTEST_SKIP() << "the pool defers to the heap under sanitizers";
#endif
  constexpr size_t kEach = 10;
  const auto memory = NewMemory();
  std::vector<Buffer> live;
  const auto huge_pages_taken = [&](size_t size) {
    std::set<uintptr_t> pages;
    for (size_t i = 0; i < kEach; ++i) {
      live.push_back(memory->Allocate(size));
      pages.insert(reinterpret_cast<uintptr_t>(live.back().data()) / kHugePageSize);
    }
    return pages;
  };
  const std::set<uintptr_t> pages = huge_pages_taken(1'200'000);
  EXPECT_EQ(huge_pages_taken(600'000), pages);
  EXPECT_EQ(huge_pages_taken(200'000), pages);
  EXPECT_EQ(huge_pages_taken(40'000).size(), 1);
}

TEST(BufferPoolTest, BuffersOfNearlyAHugePageSpareTheirNeighbours) {
  const auto memory = NewMemory();
  const auto filled = [&](size_t size, uint8_t mark) {
    Buffer buffer = memory->Allocate(size);
    std::memset(buffer.Mutable(), mark, size + kBufferPadding);
    return buffer;
  };
  for (size_t size = kHugePageSize - 300'000; size <= kHugePageSize; size += 1000) {
    const Buffer small = filled(140'000, 1);
    const Buffer large = filled(size, 2);
    const Buffer later = filled(140'000, 3);
    ASSERT_EQ(std::ranges::count(small.bytes(), 1), small.size());
    ASSERT_EQ(std::ranges::count(large.bytes(), 2), size);
  }
}

TEST(MemoryTest, KeepsToItsLimit) {
  const auto memory = NewMemory();
  memory->set_limit(1000);
  Buffer slice = memory->Allocate(600).Slice(0, 1);
  EXPECT_THROW(memory->Allocate(401), LimitError);
  EXPECT_EQ(memory->used(), 600);
  EXPECT_EQ(memory->Allocate(400).size(), 400);
  slice.LeaveBudget();
  slice.LeaveBudget();
  EXPECT_EQ(memory->used(), 0);
  slice = {};
  EXPECT_EQ(memory->used(), 0);
}

TEST(MemoryTest, SpareMemoryStopsAtHalfOfTheSameBudget) {
  const auto memory = NewMemory();
  const auto spare = memory->Spare();
  memory->set_limit(1000);
  const Buffer needed = memory->Allocate(300);
  const Buffer ahead = spare->Allocate(200);
  EXPECT_THROW(spare->Allocate(1), LimitError);
  EXPECT_EQ(memory->Allocate(500).size(), 500);
  ahead.LeaveBudget();
  EXPECT_EQ(spare->used(), 300);
}

TEST(MemoryTest, RefusesAbsurdSizesAndSurvivesAFailingAllocator) {
  EXPECT_THROW(NewMemory()->AllocateArray<uint64_t>(uint64_t{1} << 61), LimitError);

  struct Exhausted final : Allocator {
    void* Allocate(size_t /*size*/) override { return nullptr; }
    void Free(void* /*bytes*/, size_t /*size*/) noexcept override { ADD_FAILURE(); }
  };
  const auto memory = std::make_shared<Memory>(std::make_shared<Exhausted>());
  EXPECT_THROW(memory->Allocate(1), LimitError);
  EXPECT_EQ(memory->used(), 0);
}

TEST(MemoryTest, ABufferOutlivesIt) {
  const Buffer buffer = NewMemory()->Copy(AsBytes(std::string(100'000, 'x')));
  EXPECT_EQ(AsText(buffer.bytes()), std::string(100'000, 'x'));
}

TEST(VecTest, GrowsAndHandsOverWithoutACopy) {
  const auto memory = NewMemory();
  Vec<int> numbers(*memory);
  for (int i = 0; i < 1000; ++i) numbers.Push(i);
  numbers.Append(std::vector{-1, -2});
  const int* first = numbers.data();
  const Buffer buffer = numbers.Finish();
  EXPECT_EQ(buffer.As<int>(), first);
  EXPECT_EQ(buffer.size(), 1002 * sizeof(int));
  EXPECT_EQ(first[999] + first[1001], 997);
  EXPECT_TRUE(numbers.empty());
  EXPECT_NE(numbers.Finish().data(), nullptr);
}

TEST(VecTest, PushesOneOfItsOwnElements) {
  const auto memory = NewMemory();
  Vec<uint64_t> numbers(*memory, 1, 7);
  for (int i = 0; i < 100; ++i) numbers.Push(numbers[0]);
  EXPECT_EQ(std::count(numbers.begin(), numbers.end(), 7), 101);
}

}  // namespace
}  // namespace wimble
