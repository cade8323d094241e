// Finds the longest FSST symbol at a place in the text, without a branch.
//
// A table may hold only one symbol of three bytes or more in each slot of a hash of its first
// three. So at most one such symbol can match, and a table of all byte pairs gives the rest.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "base/memory.h"
#include "codecs/string_batch.h"

namespace wimble {

struct FsstSymbol {
  static constexpr size_t kMaxSize = 8;

  uint64_t bytes;  // Zero beyond `size`.
  uint8_t size;
};

class FsstMatcher {
 public:
  using Code = uint8_t;
  static constexpr size_t kMaxCodesPerByte = 2;
  static constexpr Code kEscape = 255;  // Also the most symbols that a table holds.
  static constexpr size_t kSlots = 2048;

  // The slot of a symbol of three bytes or more. Readers rebuild their tables by the same rule.
  static size_t SlotOf(uint64_t bytes) {
    const uint32_t prefix = bytes & 0xFFFFFF;
    return (prefix * 2971215073u ^ prefix >> 15) % kSlots;
  }

  // `symbols` are unique, no two share a slot, and only a one-byte symbol ends in a zero.
  FsstMatcher(std::span<const FsstSymbol> symbols, Memory& memory);

  // See BatchEncoder.
  uint64_t Advance(std::span<Lane<Code>> lanes) const;

 private:
  using Match = uint16_t;  // The code in the low byte, and the bytes that it covers in the high.

  // By code. The escape's entries match no text, and it stands in every empty slot.
  std::array<uint64_t, 256> bytes_;
  std::array<uint64_t, 256> masks_;
  std::array<Match, 256> matches_;

  std::array<Code, kSlots> code_in_slot_;
  Buffer short_matches_;  // By the next two bytes.
};

}  // namespace wimble
