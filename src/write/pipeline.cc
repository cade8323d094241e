#include "write/pipeline.h"

#include <algorithm>

namespace wimble {
namespace {

// Chunks finish in order, so the queue must be long enough to outlast the slowest.
constexpr uint64_t kQueuedWeightPerThread = 16 << 20;
constexpr uint64_t kMinTaskWeight = 64 << 10;
// Working memory stays under 12 times the weight of the chunks in the queue, and under 3/8 of the
// limit.
constexpr uint64_t kMemoryPerWeight = 32;

// Encoding it takes less time than waking a worker.
bool IsLight(const Stripe& stripe) {
  uint64_t weight = 0;
  for (const Chunk& chunk : stripe.chunks) weight += std::max(chunk.weight, kMinTaskWeight / 32);
  return weight <= kMinTaskWeight;
}

WritePipeline::Completion InColumn(const Leaf& leaf, FunctionRef<WritePipeline::Completion()> run) {
  return WithErrorContext([&] { return Format("column '{}'", leaf.name); }, run);
}

}  // namespace

WritePipeline::WritePipeline(Context& context, const Schema& schema, std::span<const Leaf> leaves,
                             Encode encode, Progress progress, const StopToken& stop)
    : memory_(context.memory()),
      stop_(stop),
      leaves_(leaves),
      encode_(std::move(encode)),
      progress_(std::move(progress)),
      categories_(schema, memory_),
      chunker_(leaves, memory_),
      max_queued_weight_(
          std::min(context.threads() * kQueuedWeightPerThread, memory_.limit() / kMemoryPerWeight)),
      tasks_(context, stop, context.threads()) {}

void WritePipeline::Add(Array batch) {
  stop_.Poll();
  categories_.Observe(batch);
  chunker_.Add(std::move(batch));
  SubmitStripes();
}

Schema WritePipeline::End() {
  chunker_.End();
  SubmitStripes();
  Drain();
  return categories_.Finish();
}

void WritePipeline::Drain() {
  while (!tasks_.empty()) CompleteOldest();
}

void WritePipeline::SubmitStripes() {
  while (std::optional<Stripe> stripe = chunker_.Next()) {
    row_count_ += stripe->row_count;
    if (tasks_.empty() && IsLight(*stripe)) {
      for (const Chunk& chunk : stripe->chunks) {
        const Leaf& leaf = leaves_[chunk.leaf];
        InColumn(leaf, [&] { return encode_(chunk.leaf, leaf.Gather(chunk.parts, memory_)); })();
      }
      progress_(row_count_);
      continue;
    }
    for (Chunk& chunk : stripe->chunks) {
      const bool ends_stripe = &chunk == &stripe->chunks.back();
      Submit(chunk.leaf, {chunk.weight, ends_stripe ? row_count_ : 0},
             [this, leaf = chunk.leaf, parts = std::move(chunk.parts)] {
               return encode_(leaf, leaves_[leaf].Gather(parts, memory_));
             });
    }
  }
}

void WritePipeline::Submit(size_t leaf, Queued queued, std::function<Completion()> task) {
  queued.weight = std::max(queued.weight, kMinTaskWeight);
  while (!tasks_.empty() && queued_weight_ + queued.weight > max_queued_weight_) CompleteOldest();
  queued_.push_back(queued);
  queued_weight_ += queued.weight;
  tasks_.Push([&own = leaves_[leaf], run = std::move(task)] { return InColumn(own, run); });
}

void WritePipeline::CompleteOldest() {
  const Completion complete = tasks_.Pop();
  const Queued queued = queued_.front();
  queued_.pop_front();
  queued_weight_ -= queued.weight;
  complete();
  if (queued.rows_complete != 0) progress_(queued.rows_complete);
}

}  // namespace wimble
