#include "base/cache.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint64_t kEntryOverhead = 192;
// Enough for the chunks that the splits in flight have in common.
constexpr uint64_t kLargestScanShare = uint64_t{8} << 20;

}  // namespace

void Cache::set_capacity(uint64_t size_bytes) {
  Queue dropped;
  const std::lock_guard guard(mutex_);
  capacity_ = size_bytes;
  Evict(dropped);
}

uint64_t Cache::size_bytes() const {
  const std::lock_guard guard(mutex_);
  return shares_[0].size_bytes + shares_[1].size_bytes;
}

std::shared_ptr<const void> Cache::Find(Index& index, CacheKey key, Reuse reuse) {
  const std::lock_guard guard(mutex_);
  const auto found = index.find(key);
  if (found == index.end()) return nullptr;
  Entry& entry = *found->second;
  Share& from = share(entry.reuse);
  entry.reuse = std::max(entry.reuse, reuse);
  Share& to = share(entry.reuse);
  to.queue.splice(to.queue.begin(), from.queue, found->second);
  from.size_bytes -= entry.size_bytes;
  to.size_bytes += entry.size_bytes;
  return entry.value;
}

std::shared_ptr<const void> Cache::Insert(Entry entry) {
  entry.size_bytes += kEntryOverhead;
  Queue outside;
  const auto added = outside.insert(outside.end(), std::move(entry));
  const std::lock_guard guard(mutex_);
  // One that would crowd the scans' share would be made again for every split.
  if (added->size_bytes > CapacityOf(Reuse::kSoon) / 2) added->reuse = Reuse::kLater;
  const auto [position, is_new] = added->index->try_emplace(added->key, added);
  std::shared_ptr<const void> value = position->second->value;
  if (is_new) {
    Share& to = share(added->reuse);
    to.size_bytes += added->size_bytes;
    // One that cannot stay joins as the oldest, so that it pushes no other out.
    const bool fits = added->size_bytes <= CapacityOf(added->reuse);
    to.queue.splice(fits ? to.queue.begin() : to.queue.end(), outside);
    Evict(outside);
  }
  return value;
}

void Cache::Forget(Index& index) {
  Queue dropped;
  const std::lock_guard guard(mutex_);
  for (const auto& [key, entry] : index) Unlink(entry, dropped);
  index.clear();
}

void Cache::Unlink(Queue::iterator entry, Queue& dropped) {
  Share& from = share(entry->reuse);
  from.size_bytes -= entry->size_bytes;
  dropped.splice(dropped.end(), from.queue, entry);
}

uint64_t Cache::CapacityOf(Reuse reuse) const {
  const uint64_t scan_capacity = std::min(capacity_ / 2, kLargestScanShare);
  return reuse == Reuse::kSoon ? scan_capacity : capacity_ - scan_capacity;
}

void Cache::Evict(Queue& dropped) {
  for (const Reuse reuse : {Reuse::kSoon, Reuse::kLater}) {
    while (share(reuse).size_bytes > CapacityOf(reuse)) {
      const auto oldest = std::prev(share(reuse).queue.end());
      oldest->index->erase(oldest->key);
      Unlink(oldest, dropped);
    }
  }
}

}  // namespace wimble
