// An array of the result while it is being decoded. Chunks write straight into their own stretches
// of its buffers, in any order.
#pragma once

#include <atomic>

#include "cuda/device_array.h"

namespace wimble::cuda {

// The text of all of a column's strings, in buffers that lie end to end.
struct TextHeap {
  uint64_t buffer_size;  // A multiple of 16.
  uint64_t size = 0;
  Buffer bytes;

  // Returns where `text_size` more bytes start: aligned to 16, and within one buffer.
  uint64_t Reserve(uint64_t text_size);
};

class Target {
 public:
  // `type` is plain.
  Target(TypePtr type, uint64_t text_buffer_size);
  // For the values of a dictionary, which has a length of its own and shares the text of `user`.
  Target(const Target& user, uint64_t length);

  const Type& type() const { return *type_; }
  Target& child(size_t index) { return *children_[index]; }
  TextHeap& heap() const { return *heap_; }

  // Before Allocate: notes that some chunk has a validity, and makes room for a list's elements.
  void ExpectNulls() { has_validity_.store(true, std::memory_order_relaxed); }
  uint64_t ReserveRows(uint64_t count) {
    return std::exchange(length_, CheckedAdd(length_, count));
  }

  // Makes the buffers at every depth, and adds the work that readies them.
  void Allocate(DeviceMemory& memory, Pipeline& pipeline);

  // Until then these have no addresses.
  uint64_t length() const { return length_; }
  Span bits() const { return SpanOf(values_); }
  Span validity() const { return SpanOf(validity_); }
  Flags validity_flags() const;
  // Strings are views, and of lists these are the offsets at which they end.
  Values values(uint64_t first_row, uint64_t count) const;

  // Once all is decoded, a target takes two more steps, after each of which the pipeline is run.
  // The first counts nulls and text into `counts`, which has CountsNeeded() zeros of 64 bits.
  uint64_t CountsNeeded() const;
  void Count(Span counts, Pipeline& pipeline) const;
  // The second takes those counts, overwrites them and borrows them. It joins the strings that are
  // wanted with offsets.
  DeviceArray Finish(std::span<uint64_t> counts, DeviceMemory& memory, Pipeline& pipeline) const;

 private:
  uint64_t OwnCounts() const;
  void Join(std::span<uint64_t> tile_sizes, DeviceArray& array, DeviceMemory& memory,
            Pipeline& pipeline) const;

  TypePtr type_;
  uint64_t length_ = 0;
  std::atomic<bool> has_validity_{false};
  std::shared_ptr<TextHeap> heap_;
  Buffer validity_;
  Buffer values_;
  std::vector<std::unique_ptr<Target>> children_;
};

// Adds the work that sets each 64-bit word of `words`.
void FillWords(Span words, uint64_t value, Pipeline& pipeline);

}  // namespace wimble::cuda
