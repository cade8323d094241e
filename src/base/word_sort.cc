#include "base/word_sort.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>
#include <vector>

#include "base/bytes.h"
#include "base/task_queue.h"

namespace wimble {
namespace {

class WordSorter {
 public:
  using Entries = std::span<RowWord>;

  WordSorter(Entries entries, Entries spare, Context& context, const StopToken& stop,
             size_t threads)
      : entries_(entries), spare_(spare), context_(context), stop_(stop), threads_(threads) {}

  // Spreads the entries by the highest bits in which their words differ, and so on down.
  void Sort(Entries entries, bool may_share) {
    if (entries.size() <= kInsertionRows) return InsertionSort(entries);
    const auto [low, high, is_sorted] = RangeOf(entries);
    if (is_sorted) return;

    const bool shares = may_share && entries.size() >= kParallelRows;
    const int bits = std::min<int>(kDigitBits, std::bit_width(entries.size()));
    const int shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - bits);
    const size_t buckets = ((high - low) >> shift) + 1;
    Buckets ends;
    if (shares) {
      std::vector<Buckets> places(std::min(2 * threads_, entries.size() / kSliceRows));
      Spread(entries, low, shift, buckets, places);
      ends = places.back();
    } else {
      Spread(entries, low, shift, buckets, {&ends, 1});
    }

    // Small buckets are left to one pass of insertion, which never moves a row out of its bucket.
    const auto finish = [&](size_t first, size_t last) {
      uint32_t begin = first == 0 ? 0 : ends[first - 1];
      const Entries own = entries.subspan(begin, ends[last - 1] - begin);
      std::ranges::copy(SpareFor(own), own.begin());
      if (shift == 0) return;
      for (size_t bucket = first; bucket < last; begin = ends[bucket++]) {
        const uint32_t size = ends[bucket] - begin;
        if (size > kInsertionRows) Sort(entries.subspan(begin, size), false);
      }
      InsertionSort(own);
    };
    if (!shares) return finish(0, buckets);
    constexpr size_t kTaskBuckets = 16;
    ParallelFor(context_, stop_, threads_, CeilDiv(buckets, kTaskBuckets), [&](size_t task) {
      finish(task * kTaskBuckets, std::min(buckets, (task + 1) * kTaskBuckets));
    });
  }

 private:
  static constexpr size_t kInsertionRows = 24;
  static constexpr size_t kParallelRows = size_t{1} << 17;
  static constexpr size_t kSliceRows = kParallelRows / 2;
  static constexpr int kDigitBits = 11;

  Entries SpareFor(Entries entries) const {
    return spare_.subspan(entries.data() - entries_.data(), entries.size());
  }

  static void InsertionSort(Entries entries) {
    for (size_t i = 1; i < entries.size(); ++i) {
      const RowWord entry = entries[i];
      size_t place = i;
      for (; place != 0 && entries[place - 1].word > entry.word; --place) {
        entries[place] = entries[place - 1];
      }
      entries[place] = entry;
    }
  }

  struct WordRange {
    uint64_t low;
    uint64_t high;
    bool is_sorted = true;
  };
  using Buckets = std::array<uint32_t, size_t{1} << kDigitBits>;

  static WordRange RangeOf(Entries entries) {
    WordRange range{entries[0].word, entries[0].word};
    for (const RowWord entry : entries) {
      const uint64_t word = entry.word;
      range.is_sorted &= word >= range.high;
      range.low = std::min(range.low, word);
      range.high = std::max(range.high, word);
    }
    return range;
  }

  // Copies the entries to their spare, bucket by bucket. Each of `places` serves one slice of them,
  // on a thread of its own, and the last is left with the end of each bucket.
  void Spread(Entries entries, uint64_t low, int shift, size_t buckets, std::span<Buckets> places) {
    const auto for_each_slice = [&](const auto& visit) {
      if (places.size() == 1) return visit(entries, places[0]);
      ParallelFor(context_, stop_, threads_, places.size(), [&](size_t i) {
        const size_t begin = entries.size() * i / places.size();
        visit(entries.subspan(begin, entries.size() * (i + 1) / places.size() - begin), places[i]);
      });
    };
    for_each_slice([=](Entries slice, Buckets& counts) {
      std::fill_n(counts.begin(), buckets, 0);
      for (const RowWord entry : slice) ++counts[(entry.word - low) >> shift];
    });
    for (uint32_t bucket = 0, start = 0; bucket < buckets; ++bucket) {
      for (Buckets& own : places) start += std::exchange(own[bucket], start);
    }
    for_each_slice([=, spare = SpareFor(entries)](Entries slice, Buckets& next) {
      for (const RowWord entry : slice) spare[next[(entry.word - low) >> shift]++] = entry;
    });
  }

  Entries entries_;
  Entries spare_;
  Context& context_;
  const StopToken& stop_;
  size_t threads_;
};

}  // namespace

void SortByWords(std::span<RowWord> entries, std::span<RowWord> spare, Context& context,
                 const StopToken& stop, size_t threads) {
  WordSorter(entries, spare, context, stop, threads).Sort(entries, /*may_share=*/true);
}

}  // namespace wimble
