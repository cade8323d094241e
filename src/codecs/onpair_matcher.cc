#include "codecs/onpair_matcher.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <cstring>

namespace wimble {
namespace {

constexpr size_t kNodesPerDepth = OnPairMatcher::kMaxTokens;
constexpr uint16_t kNoNode = 0xFFFF;  // Fewer than kMaxTokens tokens are of the greatest depth.

template <size_t kLength>
uint64_t LoadLabel(const uint8_t* text) {
  if constexpr (kLength == 1) return *text;
  if constexpr (kLength == 2) return LoadAt<uint16_t>(text);
  if constexpr (kLength == 4) return LoadAt<uint32_t>(text);
  return LoadAt<uint64_t>(text);
}

// An edge's slot, but for the child.
uint64_t KeyOf(uint64_t label, uint64_t parent) { return (label << 16 | parent) << 16; }

size_t CommonPrefix(const OnPairToken& a, const OnPairToken& b) {
  const uint64_t low = LoadAt<uint64_t>(&a.bytes[0]) ^ LoadAt<uint64_t>(&b.bytes[0]);
  const uint64_t high = LoadAt<uint64_t>(&a.bytes[8]) ^ LoadAt<uint64_t>(&b.bytes[8]);
  const size_t equal_bits = low != 0 ? std::countr_zero(low) : 64 + std::countr_zero(high);
  return std::min<size_t>(equal_bits / 8, std::min(a.size, b.size));
}

}  // namespace

template <size_t kLength>
inline uint64_t OnPairMatcher::EdgeTable<kLength>::Hash(uint64_t label, uint64_t parent) const {
  if constexpr (kLength == 8) return label * seed_ + parent * 0x9E3779B97F4A7C15;
  return KeyOf(label, parent) * seed_;
}

template <size_t kLength>
void OnPairMatcher::EdgeTable<kLength>::Build(std::span<const Edge> edges) {
  // With at most two thirds of the slots taken, the first seed all but always works.
  slot_shift_ = 64 - std::bit_width(edges.size() + edges.size() / 2 + 2);
  do {
    seed_ *= 0xD1342543DE82EF95;
  } while (!TryBuild(edges));
}

template <size_t kLength>
bool OnPairMatcher::EdgeTable<kLength>::TryBuild(std::span<const Edge> edges) {
  constexpr size_t kMaxBucketSize = 20;
  constexpr int kMaxAttempts = 4096;

  // Sorts the hashes by bucket, and lists the buckets by size.
  std::array<uint8_t, 1 << kBucketBits> sizes{};
  const auto bucket_of = [](uint64_t hash) { return hash >> (64 - kBucketBits); };
  for (const Edge& edge : edges) {
    if (++sizes[bucket_of(Hash(edge.label, edge.parent))] > kMaxBucketSize) return false;
  }
  std::array<uint16_t, 1 << kBucketBits> starts;
  std::array<std::vector<uint16_t>, kMaxBucketSize + 1> buckets_by_size;
  for (size_t bucket = 0, end = 0; bucket < sizes.size(); ++bucket) {
    starts[bucket] = end += sizes[bucket];
    if (sizes[bucket] != 0) buckets_by_size[sizes[bucket]].push_back(bucket);
  }
  std::vector<uint64_t> hashes(edges.size());
  for (const Edge& edge : edges) {
    const uint64_t hash = Hash(edge.label, edge.parent);
    hashes[--starts[bucket_of(hash)]] = hash;
  }

  const size_t slot_count = size_t{1} << (64 - slot_shift_);
  std::vector<uint8_t> loads(slot_count);
  const auto try_place = [&](std::span<const uint64_t> bucket, uint32_t multiplier) {
    int clashes = 0;
    for (const uint64_t hash : bucket) clashes += loads[hash * multiplier >> slot_shift_]++;
    if (clashes == 0) return true;
    for (const uint64_t hash : bucket) --loads[hash * multiplier >> slot_shift_];
    return false;
  };
  multipliers_.fill(1);
  for (size_t size = kMaxBucketSize; size != 0;
       --size) {  // The largest first, while there is room.
    for (const uint16_t bucket : buckets_by_size[size]) {
      int attempts = 0;
      do {
        if (++attempts > kMaxAttempts) return false;
        multipliers_[bucket] *= 0x915F77F5;
      } while (!try_place({&hashes[starts[bucket]], size}, multipliers_[bucket]));
    }
  }

  const auto to_slot = [](const Edge& edge) -> Slot {
    if constexpr (kLength == 8) {
      return edge;
    } else {
      return KeyOf(edge.label, edge.parent) | edge.child;
    }
  };
  slots_.assign(slot_count, to_slot({.parent = kNoNode}));
  for (const Edge& edge : edges) {
    const uint64_t hash = Hash(edge.label, edge.parent);
    slots_[hash * multipliers_[bucket_of(hash)] >> slot_shift_] = to_slot(edge);
  }
  return true;
}

template <size_t kLength>
[[gnu::always_inline]] inline uint64_t OnPairMatcher::EdgeTable<kLength>::Follow(
    uint64_t node, const uint8_t* text, uint64_t limit) const {
  const uint64_t label = LoadLabel<kLength>(text);
  const uint64_t hash = Hash(label, node);
  const Slot& slot = slots_[hash * multipliers_[hash >> (64 - kBucketBits)] >> slot_shift_];
  uint64_t child = 0;  // Beyond every limit if the slot holds another edge.
  if constexpr (kLength == 8) {
    const bool same = ((slot.label ^ label) | (slot.parent ^ node)) == 0;
    child = SelectWithoutBranch<uint64_t>(same, slot.child, limit);
  } else {
    child = slot ^ KeyOf(label, node);
  }
  return SelectWithoutBranch(child < limit, child, node);
}

OnPairMatcher::OnPairMatcher(std::span<const OnPairToken> tokens, Memory& memory)
    : matches_(memory.AllocateArray<Match>(OnPairToken::kMaxSize * kNodesPerDepth)) {
  assert(tokens.size() <= kMaxTokens);
  Match* const matches = matches_.Mutable<Match>();
  std::array<std::vector<Edge>, 4> edges;  // By the logarithm of their length.

  // A token comes after its prefixes, so one pass need only remember the path to the last token:
  // the nodes and tokens on it by depth, with a bit for each depth that has one.
  std::array<NodeId, OnPairToken::kMaxSize + 1> node_at;
  std::array<Code, OnPairToken::kMaxSize + 1> code_at;
  uint32_t node_depths = 0;
  uint32_t code_depths = 0;
  const auto up_to = [](size_t depth) { return (2u << depth) - 1; };
  for (size_t depth = 1; depth < node_at.size(); ++depth) {
    node_at[depth] = static_cast<NodeId>((depth - 1) * kNodesPerDepth - 1);
  }

  for (size_t code = 0; code < tokens.size(); ++code) {
    const OnPairToken& token = tokens[code];
    const uint32_t shared = up_to(code == 0 ? 0 : CommonPrefix(tokens[code - 1], token));
    node_depths &= shared;
    code_depths = (code_depths & shared) | 1u << token.size;
    code_at[token.size] = code;

    NodeId node = token.bytes[0];
    if (token.size == 1) matches[node] = {static_cast<Code>(code), 1};
    for (size_t depth = 1; depth < token.size; node = node_at[depth]) {
      const size_t length = std::bit_floor(token.size - depth);
      depth += length;
      if ((node_depths >> depth & 1) != 0) continue;
      node_depths |= 1u << depth;
      const NodeId child = ++node_at[depth];
      const auto longest = static_cast<uint16_t>(std::bit_width(code_depths & up_to(depth)) - 1);
      matches[child] = {code_at[longest], longest};
      uint64_t label = 0;
      std::memcpy(&label, &token.bytes[depth - length], length);
      edges[std::countr_zero(length)].push_back({label, node, child});
    }
  }

  eights_.Build(edges[3]);
  fours_.Build(edges[2]);
  twos_.Build(edges[1]);
  ones_.Build(edges[0]);
}

uint64_t OnPairMatcher::Advance(std::span<Lane<Code>> lanes) const {
  // A loop for each lookup keeps the chains of dependent loads short, so that many overlap.
  struct Search {
    const uint8_t* rest;  // From the second byte.
    uint32_t node;
    uint32_t limit;
  };
  std::array<Search, kMaxLanes> storage;
  const std::span searches(storage.data(), lanes.size());
  for (size_t i = 0; i < lanes.size(); ++i) {
    const uint8_t* const at = lanes[i].at;
    const uint32_t limit =
        std::min<size_t>(lanes[i].end - at, OnPairToken::kMaxSize) * kNodesPerDepth;
    searches[i] = {at + 1, static_cast<uint32_t>(eights_.Follow(*at, at + 1, limit)), limit};
  }
  const auto follow = [searches](const auto& table) {
    for (auto& [rest, node, limit] : searches) {
      node = static_cast<uint32_t>(table.Follow(node, rest + node / kNodesPerDepth, limit));
    }
  };
  follow(fours_);
  follow(twos_);
  follow(ones_);

  const Match* const matches = matches_.As<Match>();
  uint64_t finished = 0;
  for (size_t i = 0; i < lanes.size(); ++i) {
    Lane<Code>& lane = lanes[i];
    const Match match = matches[searches[i].node];
    *lane.out++ = match.code;
    lane.at += match.size;
    finished = 2 * finished + (lane.at >= lane.end);
  }
  return finished;
}

}  // namespace wimble
