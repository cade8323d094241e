#include "base/extent_pool.h"

#include <sys/mman.h>

#include <algorithm>

#include "base/bytes.h"
#include "base/thread_slot.h"

namespace wimble {
namespace {

constexpr size_t kWarmIdleSize = size_t{64} << 20;
constexpr size_t kIdleSizeKeptForOwners = size_t{12} << 20;  // Beyond this, any thread may take it.
constexpr auto kIdleLifetime = std::chrono::seconds(30);

uint8_t* MapExtent(size_t size) {
  void* mapped = mmap(nullptr, size + kHugePageSize, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t lead = RoundUp(address, kHugePageSize) - address;
  uint8_t* start = static_cast<uint8_t*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(start + size, kHugePageSize - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, size, MADV_HUGEPAGE);
#endif
  return start;
}

}  // namespace

void ExtentPool::IdleList::PushNewest(const Idle& extent) {
  extents.push_back(extent);
  size_bytes += extent.size;
}

ExtentPool::Idle ExtentPool::IdleList::PopOldest() {
  const Idle extent = extents.front();
  extents.pop_front();
  size_bytes -= extent.size;
  return extent;
}

uint8_t* ExtentPool::IdleList::TakeNewest(size_t size, std::optional<size_t> slot) {
  const auto found = std::find_if(extents.rbegin(), extents.rend(), [&](const Idle& idle) {
    return idle.size == size && idle.slot == slot.value_or(idle.slot);
  });
  if (found == extents.rend()) return nullptr;
  uint8_t* start = found->start;
  extents.erase(std::next(found).base());
  size_bytes -= size;
  return start;
}

uint8_t* ExtentPool::Take(size_t size) {
  const size_t slot = CallersSlot();
  const std::lock_guard guard(mutex_);
  uint8_t* start = warm_.TakeNewest(size, slot);
  if (start == nullptr) start = offered_.TakeNewest(size);
  if (start == nullptr && warm_.size_bytes > kIdleSizeKeptForOwners) start = warm_.TakeNewest(size);
  if (start == nullptr) {
    // Give up as much of what does not fit, so that the pool never outgrows its peak use.
    for (size_t unmapped = 0; unmapped < size && !offered_.extents.empty();) {
      unmapped += UnmapOldestOffered();
    }
    start = MapExtent(size);
  }
  if (start != nullptr) slots_[start] = slot;
  return start;
}

void ExtentPool::Return(uint8_t* start, size_t size) {
  const std::lock_guard guard(mutex_);
  warm_.PushNewest({start, size, slots_[start], Clock::now()});
  Trim();
}

void ExtentPool::LimitIdle(size_t size_bytes) {
  const std::lock_guard guard(mutex_);
  idle_limit_ = size_bytes;
  Trim();
}

void ExtentPool::Trim() {
  while (warm_.size_bytes > std::min(kWarmIdleSize, idle_limit_)) {
    const Idle extent = warm_.PopOldest();
    madvise(extent.start, extent.size, MADV_FREE);
    offered_.PushNewest(extent);
  }
  while (!offered_.extents.empty() &&
         (offered_.size_bytes > idle_limit_ - warm_.size_bytes ||
          Clock::now() - offered_.extents.front().since > kIdleLifetime)) {
    UnmapOldestOffered();
  }
}

size_t ExtentPool::UnmapOldestOffered() {
  const Idle extent = offered_.PopOldest();
  munmap(extent.start, extent.size);
  slots_.erase(extent.start);
  return extent.size;
}

}  // namespace wimble
