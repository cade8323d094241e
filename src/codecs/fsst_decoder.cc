#include "codecs/fsst_decoder.h"

#include <algorithm>
#include <bit>

namespace wimble {
namespace {

constexpr uint8_t kEscape = 255;
constexpr size_t kGroup = 8;
constexpr uint64_t kOnes = 0x0101010101010101;
constexpr uint64_t kHighBits = 0x8080808080808080;

// The high bit of the first byte that is an escape is set, and that of no byte before it.
uint64_t FindEscapes(uint64_t codes) { return (~codes - kOnes) & codes & kHighBits; }

}  // namespace

FsstDecoder::FsstDecoder(Bytes symbols, Bytes sizes) {
  if (sizes.size() > kEscape || symbols.size() != sizes.size() * sizeof(uint64_t) ||
      std::any_of(sizes.begin(), sizes.end(),
                  [](uint8_t size) { return size > sizeof(uint64_t); })) {
    throw CorruptError("an FSST symbol table is malformed");
  }
  CopyBytes(symbols_.data(), symbols.data(), symbols.size());
  CopyBytes(sizes_.data(), sizes.data(), sizes.size());
  for (const uint64_t symbol : symbols_) symbol_bits_ |= symbol;
}

template <bool kPlaces>
DecodedText FsstDecoder::Expand(Bytes codes, std::span<uint8_t> text, uint32_t* places) const {
  const uint8_t* from = codes.data();
  const uint8_t* const end = from + codes.size();
  uint64_t size = 0;
  uint64_t all_bits = symbol_bits_;
  const auto note = [&](size_t ahead) {
    if constexpr (kPlaces) places[ahead] = size;
  };
  const auto advance = [&](size_t count) {
    from += count;
    if constexpr (kPlaces) places += count;
  };
  // Loads that follow stores to addresses not yet known are slow, so all the addresses come first.
  const auto emit_group = [&](const auto& code_at) {
    std::array<uint64_t, kGroup + 1> starts{size};
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) starts[i + 1] = starts[i] + sizes_[code_at(i)];
    if constexpr (kPlaces) {
#pragma GCC unroll 8
      for (size_t i = 0; i < kGroup; ++i) places[i] = starts[i];
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) StoreAt(text.data() + starts[i], symbols_[code_at(i)]);
    size = starts[kGroup];
  };

  while (from < end && size <= text.size()) {
    auto group = LoadAt<uint64_t>(from);
    const uint64_t escapes = FindEscapes(group);
    if (escapes == 0 && end - from >= static_cast<ptrdiff_t>(kGroup)) {
      emit_group([&](size_t i) { return from[i]; });
      advance(kGroup);
      continue;
    }
    // The escape or the end, and all after it, become escapes, which emit nothing. So there is no
    // loop whose length could be mispredicted.
    const size_t before = std::min<size_t>(std::countr_zero(escapes) / 8, end - from);
    group |= ~uint64_t{0} << (8 * before);
    emit_group([&](size_t i) { return static_cast<uint8_t>(group >> (8 * i)); });
    advance(before);
    if (from == end) break;
    if (from + 1 == end) throw CorruptError("FSST codes end in an escape");
    note(1);
    all_bits |= from[1];
    text.data()[size++] = from[1];
    advance(2);
  }
  note(0);
  return {size, (all_bits & kHighBits) == 0};
}

DecodedText FsstDecoder::Decode(Bytes codes, std::span<uint8_t> text) const {
  return Expand<false>(codes, text, nullptr);
}

DecodedText FsstDecoder::DecodeWithPlaces(Bytes codes, uint8_t* text, uint32_t* places) const {
  return Expand<true>(codes, {text, LargestText(codes.size())}, places);
}

}  // namespace wimble
