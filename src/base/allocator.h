#pragma once

#include <cstddef>
#include <memory>

namespace wimble {

inline constexpr size_t kBufferAlignment = 64;

// Where buffers come from. Callable from any thread.
class Allocator {
 public:
  virtual ~Allocator() = default;

  // Returns `size` unzeroed bytes aligned to kBufferAlignment, or null.
  virtual void* Allocate(size_t size) = 0;
  // `size` is what was passed to Allocate.
  virtual void Free(void* bytes, size_t size) noexcept = 0;
  // Asks the allocator to keep at most this much freed memory for reuse.
  virtual void LimitIdle(size_t /*size_bytes*/) {}
};

// The default allocator: a pool of huge pages, so that a scan does not fault pages.
std::shared_ptr<Allocator> MakeBufferPool();

}  // namespace wimble
