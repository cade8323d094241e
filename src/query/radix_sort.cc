// SortKeys::Order. Rows are sorted by one word of one key at a time, and only those that still tie
// go on to the next word, or the next key.

#include <algorithm>

#include "base/word_sort.h"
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
  using Entry = RowWord;
  using Entries = std::span<Entry>;

  // A text's word is this many of its bytes, and then a byte that says how many there were.
  static constexpr size_t kWordText = 7;
  // Texts that agree for longer than this are compared whole.
  static constexpr size_t kDeepestWord = 16;
  static constexpr size_t kPollRows = size_t{1} << 17;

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
    if (entries.size() >= kPollRows) stop_.Poll();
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
    SortByWords(entries, SpareFor(entries), context_, stop_, context_.threads());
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
      if (end - unpolled >= kPollRows) {
        stop_.Poll();
        unpolled = end;
      }
    }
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
