#include "base/fork.h"

#include <pthread.h>

#include <atomic>
#include <unordered_set>

#include "base/spin.h"

namespace wimble {
namespace {

struct Registry {
  std::mutex mutex;
  std::unordered_set<ForkSafeMutex*> members;
  std::atomic<uint64_t> generation{0};
};

Registry& TheRegistry();

void LockAll() {
  TheRegistry().mutex.lock();
  for (ForkSafeMutex* member : TheRegistry().members) member->lock();
}

void UnlockAll() {
  for (ForkSafeMutex* member : TheRegistry().members) member->unlock();
  TheRegistry().mutex.unlock();
}

Registry& TheRegistry() {
  // Never destroyed: buffers may be released while the process exits.
  static Registry* const registry = [] {
    pthread_atfork(LockAll, UnlockAll, [] {
      ++TheRegistry().generation;
      UnlockAll();
    });
    return new Registry;
  }();
  return *registry;
}

}  // namespace

uint64_t ForkGeneration() { return TheRegistry().generation.load(std::memory_order_relaxed); }

ForkSafeMutex::ForkSafeMutex() {
  const std::lock_guard guard(TheRegistry().mutex);
  TheRegistry().members.insert(this);
}

ForkSafeMutex::~ForkSafeMutex() {
  const std::lock_guard guard(TheRegistry().mutex);
  TheRegistry().members.erase(this);
}

void ForkSafeMutex::lock() { LockEagerly(mutex_); }

}  // namespace wimble
