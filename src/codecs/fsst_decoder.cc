#include "codecs/fsst_decoder.h"

#include <algorithm>
#include <bit>

namespace wimble {
namespace {

constexpr uint8_t kEscape = 255;
constexpr size_t kGroup = 8;
constexpr uint64_t kOnes = 0x0101010101010101;

// The high bit of the first byte that is an escape is set, and that of no byte before it.
uint64_t FindEscapes(uint64_t codes) { return (~codes - kOnes) & codes & 0x8080808080808080; }

}  // namespace

FsstDecoder::FsstDecoder(Bytes symbols, Bytes sizes) {
  if (sizes.size() > kEscape || symbols.size() != sizes.size() * sizeof(uint64_t) ||
      std::any_of(sizes.begin(), sizes.end(),
                  [](uint8_t size) { return size > sizeof(uint64_t); })) {
    throw CorruptError("an FSST symbol table is malformed");
  }
  CopyBytes(symbols_.data(), symbols.data(), symbols.size());
  CopyBytes(sizes_.data(), sizes.data(), sizes.size());
}

template <bool kPlaces>
uint64_t FsstDecoder::Expand(Bytes codes, std::span<uint8_t> text, uint32_t* places) const {
  const uint8_t* from = codes.data();
  const uint8_t* const end = from + codes.size();
  uint64_t size = 0;
  const auto note = [&](size_t ahead) {
    if constexpr (kPlaces) places[ahead] = size;
  };
  const auto emit = [&](size_t ahead, uint8_t code) {
    note(ahead);
    StoreAt(text.data() + size, symbols_[code]);
    size += sizes_[code];
  };
  const auto advance = [&](size_t count) {
    from += count;
    if constexpr (kPlaces) places += count;
  };
  const auto emit_escaped = [&](size_t ahead) {
    note(ahead);
    note(ahead + 1);
    text.data()[size++] = from[ahead + 1];
    advance(ahead + 2);
  };

  while (end - from > static_cast<ptrdiff_t>(kGroup) && size <= text.size()) {
    auto group = LoadAt<uint64_t>(from);
    const uint64_t escapes = FindEscapes(group);
    if (escapes == 0) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i) emit(i, from[i]);
      advance(kGroup);
      continue;
    }
    // The escape and all after it become escapes, which emit nothing, so there is no loop whose
    // length could be mispredicted.
    const unsigned before = std::countr_zero(escapes) / 8;
    group |= ~uint64_t{0} << (8 * before);
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup - 1; ++i) emit(i, group >> (8 * i));
    emit_escaped(before);
  }
  while (from < end && size <= text.size()) {
    if (*from != kEscape) {
      emit(0, *from);
      advance(1);
    } else {
      if (from + 1 == end) throw CorruptError("FSST codes end in an escape");
      emit_escaped(0);
    }
  }
  note(0);
  return size;
}

uint64_t FsstDecoder::Decode(Bytes codes, std::span<uint8_t> text) const {
  return Expand<false>(codes, text, nullptr);
}

void FsstDecoder::DecodeWithPlaces(Bytes codes, uint8_t* text, uint32_t* places) const {
  Expand<true>(codes, {text, LargestText(codes.size())}, places);
}

}  // namespace wimble
