#include "write/chunker.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "array/builder.h"
#include "array/convert.h"

namespace wimble {
namespace {

constexpr uint64_t kMaxChunkWeight = 4 << 20;
constexpr uint64_t kMaxStripeWeight = 32 << 20;
// Under a memory limit each is at most this part of it, since the pending rows stay in memory and
// their source needs room too.
constexpr uint64_t kLimitPerChunk = 64;
constexpr uint64_t kLimitPerStripe = 16;
// With hundreds of leaves a stripe grows heavier, or choosing encodings would cost more than they
// do.
constexpr uint64_t kMinStripeWeightPerLeaf = 128 << 10;
constexpr uint64_t kMaxWideStripeWeight = 256 << 20;

// Holding a batch costs far more than a few rows do, so a run of such batches is copied into one.
constexpr uint64_t kSmallPartRows = 64;
constexpr size_t kSmallPartsToMerge = 256;

uint64_t Sum(const std::vector<uint64_t>& weights) {
  return std::accumulate(weights.begin(), weights.end(), uint64_t{0});
}

// The parts that hold `rows`, which count from the first row of the first part.
std::vector<BatchPart> PartsOf(std::span<const BatchPart> parts, RowRange rows) {
  std::vector<BatchPart> result;
  uint64_t first = 0;
  for (const BatchPart& part : parts) {
    const uint64_t begin = std::max(first, rows.begin) - first;
    const uint64_t end = std::min(first + part.rows.size(), std::max(first, rows.end)) - first;
    if (begin < end)
      result.push_back({part.batch, {part.rows.begin + begin, part.rows.begin + end}});
    first += part.rows.size();
  }
  return result;
}

}  // namespace

Chunker::Chunker(std::span<const Leaf> leaves, Memory& memory)
    : leaves_(leaves),
      memory_(memory),
      max_chunk_weight_(std::min(kMaxChunkWeight, memory.limit() / kLimitPerChunk)),
      max_stripe_weight_(std::min(std::clamp(leaves.size() * kMinStripeWeightPerLeaf,
                                             kMaxStripeWeight, kMaxWideStripeWeight),
                                  memory.limit() / kLimitPerStripe)),
      pending_weights_(leaves.size()) {}

void Chunker::Add(Array batch) {
  assert(unread_.rows.empty() && !ended_);
  unread_.rows = {0, batch.length};
  unread_.batch = std::make_shared<const Array>(std::move(batch));
}

std::optional<Stripe> Chunker::Next() {
  const uint64_t most_rows = uint64_t{1} << std::countr_zero(first_row_ | kStripeRows);
  while (pending_rows_ < most_rows && Sum(pending_weights_) <= max_stripe_weight_) {
    if (Pull(most_rows - pending_rows_)) continue;
    if (!ended_) return std::nullopt;
    break;
  }
  if (pending_rows_ == 0) return std::nullopt;

  Stripe stripe{.row_count = std::min(pending_rows_, most_rows)};
  std::vector<BatchPart> parts;
  std::vector<uint64_t> weights;
  while (true) {
    parts = PartsOf(pending_, {0, stripe.row_count});
    weights = stripe.row_count == pending_rows_ ? pending_weights_ : WeighLeaves(parts);
    if (stripe.row_count == 1 || Sum(weights) <= max_stripe_weight_) break;
    stripe.row_count = std::bit_floor(stripe.row_count - 1);
  }
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    AddChunks({leaf, parts, stripe.row_count, weights[leaf]}, stripe);
    pending_weights_[leaf] -= weights[leaf];
  }
  pending_ = PartsOf(pending_, {stripe.row_count, pending_rows_});
  pending_rows_ -= stripe.row_count;
  first_row_ += stripe.row_count;
  small_parts_ = 0;
  return stripe;
}

bool Chunker::Pull(uint64_t count) {
  if (unread_.rows.empty()) {
    unread_ = {};
    return false;
  }
  if (small_parts_ == kSmallPartsToMerge) MergeSmallParts();
  const RowRange rows{unread_.rows.begin, std::min(unread_.rows.end, unread_.rows.begin + count)};
  unread_.rows.begin = rows.end;
  pending_.push_back({unread_.batch, rows});
  pending_rows_ += rows.size();
  for (size_t leaf = 0; leaf < leaves_.size(); ++leaf) {
    pending_weights_[leaf] += leaves_[leaf].Weigh({&pending_.back(), 1});
  }
  small_parts_ = rows.size() <= kSmallPartRows ? small_parts_ + 1 : 0;
  return true;
}

void Chunker::MergeSmallParts() {
  const auto first = pending_.end() - std::exchange(small_parts_, 0);
  const TypePtr type = PlainType(first->batch->type);
  const auto builder = MakeBuilder(type, memory_);
  for (const auto& [batch, rows] : std::span(first, pending_.end())) {
    builder->Append(Convert(Slice(*batch, rows.begin, rows.size(), memory_), type, memory_));
  }
  const auto merged = std::make_shared<const Array>(builder->Finish());
  pending_.erase(first, pending_.end());
  pending_.push_back({merged, {0, merged->length}});
}

std::vector<uint64_t> Chunker::WeighLeaves(std::span<const BatchPart> parts) const {
  std::vector<uint64_t> weights;
  for (const Leaf& leaf : leaves_) weights.push_back(leaf.Weigh(parts));
  return weights;
}

void Chunker::AddChunks(Chunk chunk, Stripe& stripe) const {
  if (chunk.row_count == 1 || chunk.weight <= max_chunk_weight_) {
    return stripe.chunks.push_back(std::move(chunk));
  }
  const uint64_t half = std::bit_floor(chunk.row_count - 1);
  std::vector<BatchPart> front = PartsOf(chunk.parts, {0, half});
  const uint64_t front_weight = leaves_[chunk.leaf].Weigh(front);
  AddChunks({chunk.leaf, std::move(front), half, front_weight}, stripe);
  AddChunks({chunk.leaf, PartsOf(chunk.parts, {half, chunk.row_count}), chunk.row_count - half,
             chunk.weight - front_weight},
            stripe);
}

}  // namespace wimble
