#include "array/bitmap.h"

#include <algorithm>
#include <array>
#include <cassert>

#include "kernels/masks.h"

namespace wimble {
namespace {

constexpr uint64_t kAllBits = ~uint64_t{0};

// `count` is from 1 to 64.
uint64_t LowBits(uint64_t count) { return kAllBits >> (64 - count); }

// The 64 bits from bit `first`.
uint64_t LoadBits(const uint8_t* bits, uint64_t first) {
  const uint8_t* byte = bits + first / 8;
  const uint64_t shift = first % 8;
  return LoadAt<uint64_t>(byte) >> shift | (uint64_t{byte[8]} << 1) << (63 - shift);
}

// Calls `visit(word, mask, done)` for each word that holds part of the bits from `begin` to `end`:
// `mask` marks that part, and `done` counts the bits of the range before it.
template <class Visit>
void ForEachWord(uint64_t* words, uint64_t begin, uint64_t end, const Visit& visit) {
  uint64_t at = begin;
  if (at % 64 != 0 && at < end) {
    const uint64_t count = std::min(end - at, 64 - at % 64);
    visit(words[at / 64], LowBits(count) << (at % 64), 0);
    at += count;
  }
  for (; at + 64 <= end; at += 64) visit(words[at / 64], kAllBits, at - begin);
  if (at < end) visit(words[at / 64], LowBits(end - at), at - begin);
}

}  // namespace

uint64_t CountSetBits(const uint8_t* bits, uint64_t count) {
  return Kernels<MaskKernels>().count(bits, count);
}

void Bitmap::Fill(uint64_t begin, uint64_t end, bool value) {
  ForEachWord(words_.data(), begin, end, [&](uint64_t& word, uint64_t mask, uint64_t) {
    word = value ? word | mask : word & ~mask;
  });
}

void Bitmap::AppendSame(bool value, uint64_t count) {
  const uint64_t fill = value ? kAllBits : 0;
  if (size_ % 64 != 0) words_.back() |= fill << (size_ % 64);
  size_ = CheckedAdd(size_, count);
  const uint64_t added = CeilDiv(size_, 64) - words_.size();
  std::fill_n(words_.Extend(added), added, fill);
  ClearSpareBits();
}

void Bitmap::Append(const void* bits, uint64_t first, uint64_t count) {
  const auto* from = static_cast<const uint8_t*>(bits);
  if (size_ % 64 != 0 && count != 0) {
    const uint64_t taken = std::min(count, 64 - size_ % 64);
    words_.back() |= (LoadBits(from, first) & LowBits(taken)) << (size_ % 64);
    size_ += taken;
    first += taken;
    count -= taken;
  }
  const uint64_t added = CeilDiv(count, 64);
  uint64_t* to = words_.Extend(added);
  if (first % 8 == 0) {
    CopyBytes(to, from + first / 8, added * 8);
  } else {
    for (uint64_t i = 0; i < added; ++i) to[i] = LoadBits(from, first + 64 * i);
  }
  size_ += count;
  ClearSpareBits();
}

void Bitmap::AppendPicked(const uint8_t* bits, std::span<const uint32_t> picks) {
  constexpr size_t kStep = 1024;
  std::array<uint64_t, kStep / 64 + 1> picked{};
  for (size_t done = 0; done < picks.size(); done += kStep) {
    const size_t count = std::min(kStep, picks.size() - done);
    Kernels<MaskKernels>().pick(bits, picks.data() + done, count, picked.data());
    Append(picked.data(), 0, count);
  }
}

template <class Combine>
void Bitmap::CombineTail(const Bitmap& other, const Combine& combine) {
  assert(other.size_ <= size_);
  const uint64_t begin = size_ - other.size_;
  if (begin % 64 == 0) {
    uint64_t* words = words_.data() + begin / 64;
    const uint64_t* theirs = other.words_.data();
    for (size_t i = 0, n = other.words_.size(); i < n; ++i) words[i] = combine(words[i], theirs[i]);
    return ClearSpareBits();
  }
  ForEachWord(words_.data(), begin, size_, [&](uint64_t& word, uint64_t mask, uint64_t done) {
    const uint64_t theirs = LoadBits(other.data(), done) << std::countr_zero(mask);
    word = (word & ~mask) | (combine(word, theirs) & mask);
  });
}

void Bitmap::And(const Bitmap& other) {
  CombineTail(other, [](uint64_t a, uint64_t b) { return a & b; });
}

void Bitmap::Or(const Bitmap& other) {
  CombineTail(other, [](uint64_t a, uint64_t b) { return a | b; });
}

void Bitmap::OrNot(const Bitmap& other) {
  CombineTail(other, [](uint64_t a, uint64_t b) { return a | ~b; });
}

void Bitmap::AndNot(const Bitmap& other) {
  CombineTail(other, [](uint64_t a, uint64_t b) { return a & ~b; });
}

void Bitmap::Invert(uint64_t begin) {
  ForEachWord(words_.data(), begin, size_,
              [](uint64_t& word, uint64_t mask, uint64_t) { word ^= mask; });
}

Vec<uint32_t> Bitmap::ToIndices() const {
  Vec<uint32_t> indices(memory(), Count());
  Kernels<MaskKernels>().to_indices(words_.data(), words_.size(), indices.data());
  return indices;
}

Buffer Bitmap::Finish() { return words_.Finish().Slice(0, CeilDiv(std::exchange(size_, 0), 8)); }

void Bitmap::ClearSpareBits() {
  if (size_ % 64 != 0) words_.back() &= LowBits(size_ % 64);
}

}  // namespace wimble
