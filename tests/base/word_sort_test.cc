#include "base/word_sort.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <vector>

#include "base/error.h"

namespace wimble {
namespace {

std::vector<RowWord> RandomWords(size_t count, int bits) {
  std::mt19937_64 random(count + bits);
  std::vector<RowWord> entries;
  for (uint32_t row = 0; row < count; ++row) entries.push_back({random() >> (64 - bits), row});
  return entries;
}

TEST(WordSort, AgreesWithAStableSort) {
  Context context;
  for (const size_t count : {0, 1, 24, 25, 3000, 140'000}) {
    for (const int bits : {1, 14, 64}) {
      std::vector<RowWord> expected = RandomWords(count, bits);
      std::ranges::stable_sort(expected, [](RowWord a, RowWord b) { return a.word < b.word; });
      for (const size_t threads : {1, 3}) {
        std::vector<RowWord> entries = RandomWords(count, bits);
        std::vector<RowWord> spare(count);
        SortByWords(entries, spare, context, {}, threads);
        EXPECT_TRUE(std::ranges::equal(
            entries, expected,
            [](RowWord a, RowWord b) { return a.word == b.word && a.row == b.row; }))
            << count << " words of " << bits << " bits";
      }
    }
  }
}

TEST(WordSort, StopsWhenAsked) {
  Context context;
  std::vector<RowWord> entries = RandomWords(140'000, 64);
  std::vector<RowWord> spare(entries.size());
  StopToken stop;
  stop.RequestStop();
  EXPECT_THROW(SortByWords(entries, spare, context, stop, 1), CancelledError);
}

}  // namespace
}  // namespace wimble
