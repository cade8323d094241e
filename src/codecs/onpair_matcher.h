// Finds the longest OnPair token at a place in the text, in four lookups and without a branch.
//
// The first byte always matches. A binary search finds how many of the next 15 do, by trying to
// take 8 bytes, then 4, then 2, then 1. So the tokens form a trie with edges of those lengths:
//
//   "carefully "      c ─8─▶ carefully ─1─▶ carefully␣
//   "careful"         c ─4─▶ caref ─2─▶ careful
//   "car"             c ─2─▶ car
//
// A node need not be a token, but it knows the longest token that it starts with. The text
// "carefree" stops at "caref", which answers "car".
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <vector>

#include "codecs/string_batch.h"

namespace wimble {

struct OnPairToken {
  static constexpr size_t kMaxSize = 16;

  std::array<uint8_t, kMaxSize> bytes;  // Zero beyond `size`.
  uint8_t size;
};

class OnPairMatcher {
 public:
  using Code = uint16_t;
  static constexpr size_t kMaxCodesPerByte = 1;
  static constexpr size_t kMaxTokens = 4096;

  // `tokens` are sorted and unique, and include every single byte.
  OnPairMatcher(std::span<const OnPairToken> tokens, Memory& memory);

  // See BatchEncoder.
  uint64_t Advance(std::span<Lane<Code>> lanes) const;

 private:
  // A node is numbered (depth - 1) * kMaxTokens + its index among those of its depth. One
  // comparison then tells whether it would run past the end of a row.
  using NodeId = uint16_t;

  struct Edge {
    uint64_t label;
    NodeId parent;
    NodeId child;
  };

  // The edges of one length, under a perfect hash: a key's hash picks a bucket, whose multiplier
  // was chosen to send all of its keys to free slots.
  template <size_t kLength>
  class EdgeTable {
   public:
    void Build(std::span<const Edge> edges);
    // The child of `node` whose label is at `text`, if it is numbered below `limit`; else `node`.
    uint64_t Follow(uint64_t node, const uint8_t* text, uint64_t limit) const;

   private:
    static constexpr int kBucketBits = 10;
    // Shorter edges fit in a word: the label, the parent and the child, from the top down.
    using Slot = std::conditional_t<kLength == 8, Edge, uint64_t>;

    uint64_t Hash(uint64_t label, uint64_t parent) const;
    bool TryBuild(std::span<const Edge> edges);

    uint64_t seed_ = 1;
    uint8_t slot_shift_ = 0;
    std::array<uint32_t, 1 << kBucketBits> multipliers_;
    std::vector<Slot> slots_;
  };

  struct Match {
    Code code;
    uint16_t size;
  };

  // The longest token that each node starts with. Most of the numbers are unused, and unwritten.
  Buffer matches_;
  EdgeTable<8> eights_;
  EdgeTable<4> fours_;
  EdgeTable<2> twos_;
  EdgeTable<1> ones_;
};

}  // namespace wimble
