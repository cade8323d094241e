#include "codecs/dictionary.h"

#include <algorithm>
#include <array>
#include <bit>

#include "base/numbers.h"
#include "kernels/hash.h"

namespace wimble {
namespace {

uint64_t Mix(uint64_t a, uint64_t b) {
  const UInt128 product = UInt128{a ^ 0x2D358DCCAA6C78A5} * (b ^ 0x9E3779B97F4A7C15);
  return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

struct NumberKey {
  uint64_t bits;

  uint64_t Hash() const { return Mix(bits, 0) * 0x9E3779B97F4A7C15; }
  bool operator==(const NumberKey&) const = default;
};

// Holds a string's first 32 bytes, so that most comparisons take no branch on its length.
class StringKey {
 public:
  explicit StringKey(Bytes text) : text_(text) {
    const uint8_t* mask = &kMasks[kHeadSize - std::min(text.size(), kHeadSize)];
    for (size_t i = 0; i < head_.size(); ++i) {
      head_[i] = LoadAt<uint64_t>(text.data() + 8 * i) & LoadAt<uint64_t>(mask + 8 * i);
    }
  }

  uint64_t Hash() const {
    if (text_.size() > kHeadSize) return Kernels<HashKernels>().xxh3(text_.data(), text_.size(), 0);
    return (Mix(head_[0], head_[1]) + 3 * Mix(head_[2], head_[3]) + text_.size()) *
           0x9E3779B97F4A7C15;
  }

  bool operator==(const StringKey& other) const {
    uint64_t difference = text_.size() ^ other.text_.size();
    for (size_t i = 0; i < head_.size(); ++i) difference |= head_[i] ^ other.head_[i];
    return difference == 0 && (text_.size() <= kHeadSize ||
                               std::memcmp(text_.data(), other.text_.data(), text_.size()) == 0);
  }

 private:
  static constexpr size_t kHeadSize = 32;
  static constexpr auto kMasks = [] {
    std::array<uint8_t, 2 * kHeadSize> masks{};
    std::fill_n(masks.begin(), kHeadSize, 0xFF);
    return masks;
  }();

  std::array<uint64_t, kHeadSize / 8> head_;
  Bytes text_;
};

// Open addressing, kept so sparse that a probe seldom needs a second slot.
template <class Key>
class CodeTable {
 public:
  static constexpr uint32_t kVacant = ~uint32_t{0};

  explicit CodeTable(Memory& memory) : keys_(memory), slots_(memory, kFirstSlots, kVacant) {}

  // The slot that holds the key's code, or else the vacant one where it belongs.
  [[gnu::always_inline]] uint32_t& Find(const Key& key) {
    size_t slot = key.Hash() >> shift_;
    while (slots_[slot] != kVacant && !(keys_[slots_[slot]] == key)) [[unlikely]] {
      slot = (slot + 1) & (slots_.size() - 1);
    }
    return slots_[slot];
  }

  [[gnu::noinline]] uint32_t Add(Key key, uint32_t& slot) {
    const auto added = static_cast<uint32_t>(keys_.size());
    slot = added;
    keys_.Push(key);
    if (keys_.size() * (slots_.size() < kCachedSlots ? 16 : 3) > slots_.size()) {
      slots_ = Vec<uint32_t>(slots_.memory(), 4 * slots_.size(), kVacant);
      shift_ -= 2;
      for (uint32_t code = 0; code <= added; ++code) Find(keys_[code]) = code;
    }
    return added;
  }

 private:
  static constexpr size_t kFirstSlots = 2048;
  static constexpr size_t kCachedSlots = size_t{1} << 17;

  Vec<Key> keys_;
  Vec<uint32_t> slots_;
  size_t shift_ = 64 - std::countr_zero(kFirstSlots);
};

template <class KeyAt>
std::optional<DictionaryCodes> Build(size_t count, size_t max_distinct, Memory& memory,
                                     const KeyAt key_at) {
  using Table = CodeTable<decltype(key_at(0))>;
  DictionaryCodes dictionary{Vec<uint32_t>(memory, count), Vec<uint32_t>(memory)};
  uint32_t* const codes = dictionary.codes.data();
  Table table(memory);
  for (size_t row = 0; row < count; ++row) {
    uint32_t& slot = table.Find(key_at(row));
    if (slot != Table::kVacant) [[likely]] {
      codes[row] = slot;
      continue;
    }
    if (dictionary.first_rows.size() == max_distinct) return std::nullopt;
    dictionary.first_rows.Push(row);
    codes[row] = table.Add(key_at(row), slot);
  }
  return dictionary;
}

}  // namespace

std::optional<DictionaryCodes> BuildDictionary(size_t width, const void* values, size_t count,
                                               size_t max_distinct, Memory& memory) {
  return VisitUnsigned(width, [&]<class T>(T) {
    return Build(count, max_distinct, memory,
                 [bytes = static_cast<const uint8_t*>(values)](size_t row) {
                   return NumberKey{LoadAt<T>(bytes + row * sizeof(T))};
                 });
  });
}

std::optional<DictionaryCodes> BuildDictionary(JoinedStrings strings, size_t max_distinct,
                                               Memory& memory) {
  const uint32_t* offsets = strings.offsets.data();
  uint32_t all_sizes = 0;
  for (size_t row = 0; row < strings.count(); ++row) all_sizes |= offsets[row + 1] - offsets[row];
  if (all_sizes >= sizeof(uint64_t)) {
    return Build(strings.count(), max_distinct, memory,
                 [strings](size_t row) { return StringKey(strings[row]); });
  }
  // Every string fits a word, with a set bit to mark its end.
  return Build(strings.count(), max_distinct, memory, [offsets, text = strings.text](size_t row) {
    const uint64_t end = uint64_t{1} << 8 * (offsets[row + 1] - offsets[row]);
    return NumberKey{(LoadAt<uint64_t>(text + offsets[row]) & (end - 1)) | end};
  });
}

}  // namespace wimble
