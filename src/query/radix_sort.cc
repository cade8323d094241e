// SortKeys::Order. Rows are sorted by one word of one key at a time, and only those that still tie
// go on to the next word, or the next key.

#include <algorithm>
#include <array>
#include <bit>

#include "base/task_queue.h"
#include "query/sort_keys.h"

namespace wimble {

class RadixSorter {
 public:
  RadixSorter(const SortKeys& keys, Context& context, const StopToken& stop)
      : keys_(keys.keys_),
        context_(context),
        stop_(stop),
        entries_(context.memory(), keys.length_),
        spare_(context.memory(), keys.length_) {}

  Vec<uint32_t> Run() {
    for (size_t row = 0; row < entries_.size(); ++row) entries_[row].row = row;
    SortFrom(entries_, 0);
    spare_ = Vec<Entry>(context_.memory());
    Vec<uint32_t> order(context_.memory(), entries_.size());
    for (size_t i = 0; i < order.size(); ++i) order[i] = entries_[i].row;
    return order;
  }

 private:
  struct [[gnu::packed, gnu::aligned(4)]] Entry {
    uint64_t word;
    uint32_t row;
  };
  using Entries = std::span<Entry>;

  // A text's word is this many of its bytes, and then a byte that says how many there were.
  static constexpr size_t kWordText = 7;
  // Texts that agree for longer than this are compared whole.
  static constexpr size_t kDeepestWord = 16;
  static constexpr size_t kInsertionRows = 24;
  static constexpr size_t kParallelRows = size_t{1} << 17;
  static constexpr size_t kSliceRows = kParallelRows / 2;
  static constexpr int kDigitBits = 11;

  Entries SpareFor(Entries entries) {
    return {spare_.data() + (entries.data() - entries_.data()), entries.size()};
  }

  // The entries tie on all the keys ahead of `key`.
  void SortFrom(Entries entries, size_t key) {
    if (entries.size() < 2 || key == keys_.size()) return;
    const auto& [how, values] = keys_[key];
    if (!values.validity.empty()) {
      const auto comes_first = [&](Entry entry) {
        return values.IsValid(entry.row) != how.nulls_first;
      };
      const Entries spare = SpareFor(entries);
      const auto [first_end, second_end] = std::partition_copy(
          entries.begin(), entries.end(), entries.begin(), spare.begin(), comes_first);
      std::copy(spare.begin(), second_end, first_end);
      const Entries first(entries.begin(), first_end);
      const Entries second(first_end, entries.end());
      SortFrom(how.nulls_first ? first : second, key + 1);
      entries = how.nulls_first ? second : first;
    }
    SortValid(entries, key, 0);
  }

  // They also tie on this key's words ahead of `depth`, and none is null.
  void SortValid(Entries entries, size_t key, size_t depth) {
    if (entries.size() < 2) return;
    if (entries.size() >= kParallelRows) stop_.Poll();
    if (depth == kDeepestWord) return SortWhole(entries, key);
    const SortKeys::Key& own = keys_[key];
    const uint64_t flip = own.how.ascending ? 0 : UINT64_MAX;
    if (own.is_number()) {
      const auto* words = own.values.values.As<uint64_t>();
      for (Entry& entry : entries) entry.word = words[entry.row] ^ flip;
    } else {
      VisitBytes(own.values, [&](const auto& at) {
        for (Entry& entry : entries) entry.word = TextWord(at(entry.row), depth) ^ flip;
      });
    }
    SortByWords(entries, true);
    if (own.is_number() && key + 1 == keys_.size()) return;
    ForEachTie(
        entries, [](Entry a, Entry b) { return a.word == b.word; },
        [&](Entries tie) {
          const bool has_more = !own.is_number() && ((tie[0].word ^ flip) & 0xFFU) > kWordText;
          has_more ? SortValid(tie, key, depth + 1) : SortFrom(tie, key + 1);
        });
  }

  static uint64_t TextWord(std::string_view text, size_t depth) {
    text.remove_prefix(depth * kWordText);
    uint64_t word = 0;
    CopyBytes(&word, text.data(), std::min(text.size(), kWordText));
    return __builtin_bswap64(word) | std::min(text.size(), kWordText + 1);
  }

  void SortWhole(Entries entries, size_t key) {
    const auto& [how, values] = keys_[key];
    std::sort(entries.begin(), entries.end(), [&](Entry a, Entry b) {
      const int order = values.BytesAt(a.row).compare(values.BytesAt(b.row));
      return order == 0 ? a.row < b.row : (order < 0) == how.ascending;
    });
    ForEachTie(
        entries, [&](Entry a, Entry b) { return values.BytesAt(a.row) == values.BytesAt(b.row); },
        [&](Entries tie) { SortFrom(tie, key + 1); });
  }

  template <class Same, class Visit>
  void ForEachTie(Entries entries, const Same& same, const Visit& visit) {
    for (size_t begin = 0, end = 1, unpolled = 0; begin < entries.size(); begin = end++) {
      while (end < entries.size() && same(entries[begin], entries[end])) ++end;
      if (end - begin > 1) visit(entries.subspan(begin, end - begin));
      if (end - unpolled >= kParallelRows) {
        stop_.Poll();
        unpolled = end;
      }
    }
  }

  static void InsertionSort(Entries entries) {
    for (size_t i = 1; i < entries.size(); ++i) {
      const Entry entry = entries[i];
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
    for (const Entry entry : entries) {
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
      ParallelFor(context_, stop_, context_.threads(), places.size(), [&](size_t i) {
        const size_t begin = entries.size() * i / places.size();
        visit(entries.subspan(begin, entries.size() * (i + 1) / places.size() - begin), places[i]);
      });
    };
    for_each_slice([=](Entries slice, Buckets& counts) {
      std::fill_n(counts.begin(), buckets, 0);
      for (const Entry entry : slice) ++counts[(entry.word - low) >> shift];
    });
    for (uint32_t bucket = 0, start = 0; bucket < buckets; ++bucket) {
      for (Buckets& own : places) start += std::exchange(own[bucket], start);
    }
    for_each_slice([=, spare = SpareFor(entries)](Entries slice, Buckets& next) {
      for (const Entry entry : slice) spare[next[(entry.word - low) >> shift]++] = entry;
    });
  }

  // Stable. Spreads the entries by the highest bits in which their words differ, and so on down.
  void SortByWords(Entries entries, bool may_share) {
    if (entries.size() <= kInsertionRows) return InsertionSort(entries);
    const auto [low, high, is_sorted] = RangeOf(entries);
    if (is_sorted) return;

    const bool shares = may_share && entries.size() >= kParallelRows;
    const int bits = std::min<int>(kDigitBits, std::bit_width(entries.size()));
    const int shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - bits);
    const size_t buckets = ((high - low) >> shift) + 1;
    Buckets ends;
    if (shares) {
      std::vector<Buckets> places(std::min(2 * context_.threads(), entries.size() / kSliceRows));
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
        if (size > kInsertionRows) SortByWords(entries.subspan(begin, size), false);
      }
      InsertionSort(own);
    };
    if (!shares) return finish(0, buckets);
    constexpr size_t kTaskBuckets = 16;
    ParallelFor(context_, stop_, context_.threads(), CeilDiv(buckets, kTaskBuckets),
                [&](size_t task) {
                  finish(task * kTaskBuckets, std::min(buckets, (task + 1) * kTaskBuckets));
                });
  }

  const std::vector<SortKeys::Key>& keys_;
  Context& context_;
  const StopToken& stop_;
  Vec<Entry> entries_;
  Vec<Entry> spare_;
};

Vec<uint32_t> SortKeys::Order(Context& context, const StopToken& stop) const {
  return RadixSorter(*this, context, stop).Run();
}

}  // namespace wimble
