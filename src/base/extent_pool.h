// Memory in extents, each a whole number of huge pages and aligned to one.
//
// The newest idle extents stay as they are, and are reused by the thread that last took them. Older
// ones are offered to the kernel, which takes them only if it runs short, and are unmapped by a
// later call once they have gone unused for a while.
#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <unordered_map>

#include "base/fork.h"

namespace wimble {

inline constexpr size_t kHugePageSize = size_t{2} << 20;

// Thread-safe.
class ExtentPool {
 public:
  ~ExtentPool() { LimitIdle(0); }

  // Returns null if there is no memory.
  uint8_t* Take(size_t size);
  void Return(uint8_t* start, size_t size);
  void LimitIdle(size_t size_bytes);

 private:
  using Clock = std::chrono::steady_clock;

  struct Idle {
    uint8_t* start;
    size_t size;
    size_t slot;
    Clock::time_point since;
  };

  // By age, oldest first.
  struct IdleList {
    void PushNewest(const Idle& extent);
    Idle PopOldest();
    uint8_t* TakeNewest(size_t size, std::optional<size_t> slot = std::nullopt);

    std::deque<Idle> extents;
    size_t size_bytes = 0;
  };

  void Trim();
  size_t UnmapOldestOffered();

  ForkSafeMutex mutex_;
  std::unordered_map<uint8_t*, size_t> slots_;  // Of the thread that last took each extent.
  IdleList warm_;
  IdleList offered_;
  size_t idle_limit_ = std::numeric_limits<size_t>::max();
};

}  // namespace wimble
