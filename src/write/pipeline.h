// The one parallel pass of a writer. The calling thread cuts the input into chunks, and appends
// what they become in order. All else is one task a chunk.
#pragma once

#include <deque>
#include <functional>

#include "array/categories.h"
#include "base/task_queue.h"
#include "write/chunker.h"

namespace wimble {

// Belongs to one thread. Its tasks end when it does, so it must be destroyed before what they use.
class WritePipeline {
 public:
  // What a task leaves for the calling thread to do, in the order that tasks were submitted.
  using Completion = std::function<void()>;
  // Runs on any thread. `rows` is canonical.
  using Encode = std::function<Completion(size_t leaf, const Array& rows)>;
  // Told each time that more rows are complete in every leaf.
  using Progress = std::function<void(uint64_t rows)>;

  WritePipeline(Context& context, const Schema& schema, std::span<const Leaf> leaves, Encode encode,
                Progress progress, const StopToken& stop);

  uint64_t row_count() const { return row_count_; }

  void Add(Array batch);
  // Completes every chunk. Returns the schema with its categories.
  Schema End();

  // Other work for a leaf.
  void Submit(size_t leaf, std::function<Completion()> task) { Submit(leaf, {}, std::move(task)); }
  void Drain();

 private:
  struct Queued {
    uint64_t weight = 0;
    uint64_t rows_complete = 0;  // In every leaf, once this is; or 0.
  };

  void SubmitStripes();
  void Submit(size_t leaf, Queued queued, std::function<Completion()> task);
  void CompleteOldest();

  Memory& memory_;
  const StopToken& stop_;
  std::span<const Leaf> leaves_;
  Encode encode_;
  Progress progress_;
  CategoryCollector categories_;
  Chunker chunker_;
  uint64_t row_count_ = 0;

  const uint64_t max_queued_weight_;
  uint64_t queued_weight_ = 0;
  std::deque<Queued> queued_;
  OrderedResults<Completion> tasks_;  // Last, so that tasks end before what they use.
};

}  // namespace wimble
