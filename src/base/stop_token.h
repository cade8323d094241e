#pragma once

#include <atomic>
#include <functional>
#include <utility>

#include "base/error.h"

namespace wimble {

// Cancels one operation.
class StopToken {
 public:
  StopToken() = default;
  // `poll` lets a host look for an interrupt of its own, and throw. It is called often, and only on
  // the thread that is waiting for the operation.
  explicit StopToken(std::function<void()> poll) : poll_(std::move(poll)) {}

  // Callable from any thread.
  void RequestStop() { stopped_.store(true, std::memory_order_relaxed); }
  void ThrowIfStopped() const {
    if (stopped_.load(std::memory_order_relaxed)) throw CancelledError("the operation was stopped");
  }

  // For the waiting thread.
  void Poll() const {
    if (poll_) poll_();
    ThrowIfStopped();
  }

 private:
  std::atomic<bool> stopped_{false};
  std::function<void()> poll_;
};

}  // namespace wimble
