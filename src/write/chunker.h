// Decides where chunks begin, from the rows and the memory limit alone.
//
// Rows are first cut into stripes, across all the leaves. A stripe has kStripeRows, halved until it
// is light enough, and starts at a multiple of its length. A leaf that is heavy within a stripe is
// halved further. So chunks line up with each other and with zones wherever they can.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "write/leaf.h"

namespace wimble {

// A chunk of 8-byte values then stays in the second-level cache while it is compressed.
inline constexpr uint64_t kStripeRows = 65'536;

struct Chunk {
  size_t leaf;
  std::vector<BatchPart> parts;
  uint64_t row_count;
  uint64_t weight;
};

struct Stripe {
  uint64_t row_count = 0;
  std::vector<Chunk> chunks;  // By leaf, then by row.
};

class Chunker {
 public:
  Chunker(std::span<const Leaf> leaves, Memory& memory);

  // Call either only once Next has returned nothing.
  void Add(Array batch);
  void End() { ended_ = true; }

  // Returns nothing when it needs another batch, and at the end.
  std::optional<Stripe> Next();

 private:
  // Adds up to `count` rows to the pending ones. Returns false if there are none.
  bool Pull(uint64_t count);
  void MergeSmallParts();
  std::vector<uint64_t> WeighLeaves(std::span<const BatchPart> parts) const;
  void AddChunks(Chunk chunk, Stripe& stripe) const;

  std::span<const Leaf> leaves_;
  Memory& memory_;
  uint64_t max_chunk_weight_;
  uint64_t max_stripe_weight_;

  BatchPart unread_;  // The rest of the latest batch.
  bool ended_ = false;
  uint64_t first_row_ = 0;  // Of the pending rows, which no stripe holds yet.
  uint64_t pending_rows_ = 0;
  std::vector<BatchPart> pending_;
  std::vector<uint64_t> pending_weights_;  // By leaf.
  size_t small_parts_ = 0;                 // At the end of pending_.
};

}  // namespace wimble
