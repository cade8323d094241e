#include "base/cache.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint64_t kEntryOverhead = 192;
// Enough for the chunks that the splits in flight have in common.
constexpr uint64_t kLargestScanShare = uint64_t{8} << 20;

}  // namespace

void Cache::Share::NoteOldest() {
  oldest_use.store(queue.empty() ? UINT64_MAX : queue.back().last_use, std::memory_order_relaxed);
}

void Cache::set_capacity(uint64_t size_bytes) {
  capacity_ = size_bytes;
  Evict(Reuse::kSoon);
  Evict(Reuse::kLater);
}

uint64_t Cache::size_bytes() const { return sizes_[0] + sizes_[1]; }

size_t Cache::ShardOf(const Indexes& indexes, const TypedKey& key) {
  const uint64_t mixed = (KeyHash()(key) + reinterpret_cast<uintptr_t>(&indexes)) * kMixer;
  return (mixed >> 32) * kShards >> 32;
}

std::shared_ptr<const void> Cache::Find(Indexes& indexes, const TypedKey& key, Reuse reuse) {
  const size_t number = ShardOf(indexes, key);
  Shard& shard = shards_[number];
  std::unique_lock lock(shard.mutex);
  if (!indexes[number]) return nullptr;
  const auto found = indexes[number]->find(key);
  if (found == indexes[number]->end()) return nullptr;
  const Queue::iterator entry = found->second;
  std::shared_ptr<const void> value = entry->value;
  if (reuse > entry->reuse) {
    Queue outside;
    Unlink(shard, entry, outside);
    entry->reuse = reuse;
    Link(shard, outside);
    lock.unlock();
    Evict(reuse);
  } else if (const uint64_t now = clock_.load(std::memory_order_relaxed); entry->last_use != now) {
    Share& share = shard.share(entry->reuse);
    entry->last_use = now;
    share.queue.splice(share.queue.begin(), share.queue, entry);
    share.NoteOldest();
  }
  return value;
}

std::shared_ptr<const void> Cache::Insert(Indexes& indexes, Entry entry) {
  entry.size_bytes += kEntryOverhead;
  // One that would crowd the scans' share would be made again for every split.
  if (entry.size_bytes > CapacityOf(Reuse::kSoon) / 2) entry.reuse = Reuse::kLater;
  const Reuse reuse = entry.reuse;
  if (entry.size_bytes > CapacityOf(reuse)) return std::move(entry.value);

  const size_t number = ShardOf(indexes, entry.key);
  Queue outside;
  const auto added = outside.insert(outside.end(), std::move(entry));
  std::unique_lock lock(shards_[number].mutex);
  if (!indexes[number]) indexes[number] = std::make_unique<Index>();
  added->index = indexes[number].get();
  const auto [position, is_new] = added->index->try_emplace(added->key, added);
  std::shared_ptr<const void> value = position->second->value;
  if (is_new) Link(shards_[number], outside);
  lock.unlock();
  Evict(reuse);
  return value;
}

void Cache::Forget(Indexes& indexes) {
  for (size_t number = 0; number < kShards; ++number) {
    if (!indexes[number]) continue;
    Queue dropped;
    const std::lock_guard guard(shards_[number].mutex);
    for (const auto& [key, entry] : *indexes[number]) Unlink(shards_[number], entry, dropped);
  }
}

uint64_t Cache::CapacityOf(Reuse reuse) const {
  const uint64_t capacity = capacity_;
  const uint64_t scan_capacity = std::min(capacity / 2, kLargestScanShare);
  return reuse == Reuse::kSoon ? scan_capacity : capacity - scan_capacity;
}

void Cache::Unlink(Shard& shard, Queue::iterator entry, Queue& outside) {
  Share& share = shard.share(entry->reuse);
  SizeOf(entry->reuse) -= entry->size_bytes;
  outside.splice(outside.end(), share.queue, entry);
  share.NoteOldest();
}

void Cache::Link(Shard& shard, Queue& outside) {
  Entry& entry = outside.front();
  Share& share = shard.share(entry.reuse);
  entry.last_use = clock_++;
  SizeOf(entry.reuse) += entry.size_bytes;
  share.queue.splice(share.queue.begin(), outside);
  share.NoteOldest();
}

void Cache::Evict(Reuse reuse) {
  while (SizeOf(reuse) > CapacityOf(reuse)) {
    Shard& shard = *std::ranges::min_element(shards_, {}, [&](Shard& each) {
      return each.share(reuse).oldest_use.load(std::memory_order_relaxed);
    });
    Queue dropped;
    const std::lock_guard guard(shard.mutex);
    Queue& queue = shard.share(reuse).queue;
    if (queue.empty()) return;  // Another thread got there first, and will finish.
    queue.back().index->erase(queue.back().key);
    Unlink(shard, std::prev(queue.end()), dropped);
  }
}

}  // namespace wimble
