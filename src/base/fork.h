// What it takes to keep working in the child of a fork, where other threads have vanished.
#pragma once

#include <cstdint>
#include <mutex>

namespace wimble {

// Counts the forks between the first process and this one.
uint64_t ForkGeneration();

// A mutex that is never held by another thread at the moment of a fork, so the child finds what it
// guards intact. It must be a leaf: take no other ForkSafeMutex, and make none, while holding it.
class ForkSafeMutex {
 public:
  ForkSafeMutex();
  ~ForkSafeMutex();
  ForkSafeMutex(const ForkSafeMutex&) = delete;
  ForkSafeMutex& operator=(const ForkSafeMutex&) = delete;

  void lock();
  void unlock() { mutex_.unlock(); }

 private:
  std::mutex mutex_;
};

}  // namespace wimble
