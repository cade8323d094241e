#pragma once

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>

#include "base/allocator.h"
#include "base/buffer.h"

namespace wimble {

// An allocator with a budget. Everything whose size follows the data is allocated here.
// Thread-safe. Its buffers may outlive it.
class Memory : public std::enable_shared_from_this<Memory> {
 public:
  static constexpr uint64_t kUnlimited = std::numeric_limits<uint64_t>::max();

  explicit Memory(std::shared_ptr<Allocator> allocator);

  // Another way into the same budget, which refuses to take it past half. It is for work that can
  // be dropped and done later, so that such work never causes the failure of any other.
  std::shared_ptr<Memory> Spare() const;

  // Returns `size` unzeroed bytes, aligned and padded. Never waits: past the limit, or when the
  // allocator fails, it throws LimitError.
  Buffer Allocate(uint64_t size);
  Buffer AllocateZeroed(uint64_t size);
  Buffer Copy(Bytes bytes);

  template <class T>
  Buffer AllocateArray(uint64_t count) {
    return Allocate(count > kUnlimited / sizeof(T) ? kUnlimited : count * sizeof(T));
  }

  uint64_t used() const;
  uint64_t limit() const;
  void set_limit(uint64_t size_bytes);

 private:
  struct Budget;

  std::shared_ptr<Budget> budget_;
  bool is_spare_ = false;
};

}  // namespace wimble
