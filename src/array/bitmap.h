#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <span>

#include "base/vec.h"

namespace wimble {

// Bits are numbered from the low end of the first byte, as in Arrow.
inline bool GetBit(const uint8_t* bits, uint64_t index) {
  return (bits[index / 8] >> (index % 8) & 1) != 0;
}

// `bits` must be padded.
uint64_t CountSetBits(const uint8_t* bits, uint64_t count);

// A growable sequence of bits. The rest of its last word is always zero.
class Bitmap {
 public:
  explicit Bitmap(Memory& memory) : words_(memory) {}
  Bitmap(Memory& memory, uint64_t size, bool value) : words_(memory) { AppendSame(value, size); }
  // `bits` must be padded.
  Bitmap(Memory& memory, const uint8_t* bits, uint64_t size) : words_(memory) {
    Append(bits, 0, size);
  }

  Memory& memory() const { return words_.memory(); }
  uint64_t size() const { return size_; }
  const uint8_t* data() const { return reinterpret_cast<const uint8_t*>(words_.data()); }
  std::span<const uint64_t> words() const { return words_; }

  bool operator[](uint64_t index) const { return (words_[index / 64] >> (index % 64) & 1) != 0; }
  void Set(uint64_t index, bool value) {
    uint64_t& word = words_[index / 64];
    word = (word & ~(uint64_t{1} << (index % 64))) | (uint64_t{value} << (index % 64));
  }
  void Fill(uint64_t begin, uint64_t end, bool value);
  uint64_t Count() const { return CountSetBits(data(), size_); }

  void Reserve(uint64_t size) { words_.Reserve(size / 64 + 1); }
  void Push(bool value) {
    if (size_ % 64 == 0) words_.Push(0);
    words_.back() |= uint64_t{value} << (size_++ % 64);
  }
  void AppendSame(bool value, uint64_t count);
  // Appends `count` bits from bit `first` of `bits`, which must be followed by 8 readable bytes.
  void Append(const void* bits, uint64_t first, uint64_t count);
  void Append(const Bitmap& other) { Append(other.data(), 0, other.size()); }
  // Appends bit `pick` of `bits` for each of `picks`.
  void AppendPicked(const uint8_t* bits, std::span<const uint32_t> picks);

  // These combine `other` with the last other.size() bits.
  void And(const Bitmap& other);
  void Or(const Bitmap& other);
  void OrNot(const Bitmap& other);
  void AndNot(const Bitmap& other);
  // Inverts the bits from `begin` on.
  void Invert(uint64_t begin = 0);

  // The positions of the set bits. size() must fit 32 bits.
  Vec<uint32_t> ToIndices() const;

  template <class Visit>
  void ForEach(bool value, const Visit& visit) const {
    for (uint64_t base = 0; base < size_; base += 64) {
      uint64_t word = value ? words_[base / 64] : ~words_[base / 64];
      if (size_ - base < 64) word &= (uint64_t{1} << (size_ - base)) - 1;
      for (; word != 0; word &= word - 1) visit(base + std::countr_zero(word));
    }
  }

  // Hands over the bits, leaving this empty.
  Buffer Finish();

 private:
  template <class Combine>
  void CombineTail(const Bitmap& other, const Combine& combine);
  void ClearSpareBits();

  Vec<uint64_t> words_;
  uint64_t size_ = 0;
};

// Which rows are not null. Absent when none is.
using Validity = std::optional<Bitmap>;

}  // namespace wimble
