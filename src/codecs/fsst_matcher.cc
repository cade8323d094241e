#include "codecs/fsst_matcher.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint32_t kBytePairs = 1 << 16;

// By a number of bytes.
constexpr std::array<uint64_t, 9> kLowBytes = {
    0, 0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF, 0xFFFFFFFFFF, 0xFFFFFFFFFFFF, 0xFFFFFFFFFFFFFF, ~0ull};

}  // namespace

FsstMatcher::FsstMatcher(std::span<const FsstSymbol> symbols, Memory& memory)
    : short_matches_(memory.AllocateArray<Match>(kBytePairs)) {
  bytes_.fill(1);
  masks_.fill(0);
  matches_.fill(1 << 8 | kEscape);
  code_in_slot_.fill(kEscape);
  std::array<Match, 256> singles = matches_;
  for (size_t code = 0; code < symbols.size(); ++code) {
    const auto [bytes, size] = symbols[code];
    bytes_[code] = bytes;
    masks_[code] = kLowBytes[size];
    matches_[code] = static_cast<Match>(size << 8 | code);
    if (size == 1) singles[bytes] = matches_[code];
    if (size >= 3) code_in_slot_[SlotOf(bytes)] = code;
  }

  Match* const short_matches = short_matches_.Mutable<Match>();
  for (size_t i = 0; i < kBytePairs; i += singles.size()) {
    std::copy(singles.begin(), singles.end(), short_matches + i);
  }
  for (size_t code = 0; code < symbols.size(); ++code) {
    if (symbols[code].size == 2) short_matches[symbols[code].bytes] = matches_[code];
  }
}

uint64_t FsstMatcher::Advance(std::span<Lane<Code>> lanes) const {
  const Match* const short_matches = short_matches_.As<Match>();
  uint64_t finished = 0;
  for (Lane<Code>& lane : lanes) {
    const uint8_t* const at = lane.at;
    Code* const out = lane.out;
    const auto remaining = static_cast<size_t>(lane.end - at);
    // No symbol reaches into the zeros that this puts after the row.
    const uint64_t word = LoadAt<uint64_t>(at) & kLowBytes[std::min<size_t>(remaining, 8)];

    const size_t code = code_in_slot_[SlotOf(word)];
    const size_t long_match = matches_[code];
    const size_t short_match = short_matches[word & 0xFFFF];
    const size_t match =
        SelectWithoutBranch((word & masks_[code]) == bytes_[code], long_match, short_match);

    out[0] = static_cast<Code>(match);
    out[1] = static_cast<Code>(word);  // Stays only after an escape.
    lane.out = out + 1 + (static_cast<Code>(match) == kEscape);
    lane.at = at + (match >> 8);
    finished = 2 * finished + (match >> 8 >= remaining);
  }
  return finished;
}

}  // namespace wimble
