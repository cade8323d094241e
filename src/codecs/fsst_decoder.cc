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

uint64_t FsstDecoder::Decode(Bytes codes, std::span<uint8_t> text) const {
  const uint8_t* from = codes.data();
  const uint8_t* const end = from + codes.size();
  uint8_t* to = text.data();
  uint8_t* const limit = to + text.size();
  const auto emit = [&](uint8_t code) {
    StoreAt(to, symbols_[code]);
    to += sizes_[code];
  };
  // All of a group's loads come before its stores: on hosts that forbid speculation, a load waits
  // to learn where earlier stores go, which here depends on the loads before them.
  const auto emit_group = [&](uint64_t group) {
    uint64_t symbols[kGroup];
    uint64_t ends = 0;
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      const uint8_t code = group >> (8 * i);
      symbols[i] = symbols_[code];
      ends |= uint64_t{sizes_[code]} << (8 * i);
    }
    ends *= kOnes;
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) StoreAt(to + (ends << 8 >> (8 * i) & 0xFF), symbols[i]);
    to += ends >> 56;
  };

  while (end - from > static_cast<ptrdiff_t>(kGroup) && to <= limit) {
    const auto group = LoadAt<uint64_t>(from);
    const uint64_t escapes = FindEscapes(group);
    if (escapes == 0) {
      emit_group(group);
      from += kGroup;
      continue;
    }
    // The escape and all after it become escapes, which emit nothing, so there is no loop whose
    // length could be mispredicted.
    const unsigned before = std::countr_zero(escapes) / 8;
    const uint8_t literal = from[before + 1];
    emit_group(group | ~uint64_t{0} << (8 * before));
    *to++ = literal;
    from += before + 2;
  }
  while (from < end && to <= limit) {
    if (*from != kEscape) {
      emit(*from++);
    } else {
      if (++from == end) throw CorruptError("FSST codes end in an escape");
      *to++ = *from++;
    }
  }
  return to - text.data();
}

}  // namespace wimble
