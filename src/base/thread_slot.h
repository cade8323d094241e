#pragma once

#include <atomic>
#include <cstddef>

namespace wimble {

// State that threads would contend for is kept once for each of this many slots.
inline constexpr size_t kThreadSlots = 64;
inline constexpr size_t kCacheLineSize = 64;

// Threads take slots in turn, as they first ask, so few share one.
inline size_t CallersSlot() {
  static std::atomic<size_t> threads{0};
  thread_local const size_t slot = threads++ % kThreadSlots;
  return slot;
}

}  // namespace wimble
