#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "base/allocator.h"
#include "base/buffer.h"

namespace wimble {

// An allocator with a budget. Everything whose size follows the data is allocated here.
// Thread-safe. Its buffers keep it alive, so it must be owned by a shared_ptr.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  static constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

  explicit Memory(std::shared_ptr<Allocator> allocator) : allocator_(std::move(allocator)) {}

  // Another way into the same budget, which refuses to take it past half. It is for work that can
  // be dropped and done later, so that such work never causes the failure of any other.
  std::shared_ptr<Memory> Spare();

  // Returns `size` unzeroed bytes, aligned and padded. Never waits: past the limit, or when the
  // allocator fails, it throws LimitError.
  Buffer Allocate(uint64_t size);
  Buffer AllocateZeroed(uint64_t size);
  Buffer Copy(Bytes bytes);

  template <class T>
  Buffer AllocateArray(uint64_t count) {
    return Allocate(count > kUnlimited / sizeof(T) ? kUnlimited : count * sizeof(T));
  }

  uint64_t used() const { return whole().used_.load(std::memory_order_relaxed); }
  uint64_t limit() const { return whole().limit_.load(std::memory_order_relaxed); }
  void set_limit(uint64_t size_bytes);

 private:
  class Allocation;

  const Memory& whole() const { return whole_ ? *whole_ : *this; }

  std::shared_ptr<Memory> whole_;  // Of a Spare, which uses none of the members below.
  std::shared_ptr<Allocator> allocator_;
  std::atomic<uint64_t> limit_{kUnlimited};
  std::atomic<uint64_t> used_{0};
};

}  // namespace wimble
