// What open files remember: parsed metadata, dictionaries, checksums. Anything here can be made
// again, so entries are dropped when the cache is full, least recently used first.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>

#include "base/fork.h"

namespace wimble {

// When an entry is likely to be wanted again. The two kinds have separate shares of the cache, so
// that a long scan neither grows in memory nor evicts what point reads rely on.
enum class Reuse : uint8_t {
  kSoon,   // By the neighbouring splits of one scan.
  kLater,  // By any later call.
};

// Names an entry within one file. A key always leads to values of one type.
struct CacheKey {
  uint64_t object;
  uint64_t part = 0;
  bool operator==(const CacheKey&) const = default;
};

// Thread-safe.
class Cache {
 public:
  explicit Cache(uint64_t capacity_bytes) : capacity_(capacity_bytes) {}

  void set_capacity(uint64_t size_bytes);
  uint64_t size_bytes() const;

 private:
  friend class CacheScope;

  struct Entry;
  using Queue = std::list<Entry>;  // Most recently used first.
  struct KeyHash {
    size_t operator()(const CacheKey& key) const {
      return key.object * 0x9E3779B97F4A7C15 + key.part;
    }
  };
  using Index = std::unordered_map<CacheKey, Queue::iterator, KeyHash>;
  struct Entry {
    Index* index;
    CacheKey key;
    std::shared_ptr<const void> value;
    uint64_t size_bytes;
    Reuse reuse;
  };
  struct Share {
    Queue queue;
    uint64_t size_bytes = 0;
  };

  std::shared_ptr<const void> Find(Index& index, CacheKey key, Reuse reuse);
  std::shared_ptr<const void> Insert(Entry entry);
  void Forget(Index& index);

  Share& share(Reuse reuse) { return shares_[static_cast<size_t>(reuse)]; }
  uint64_t CapacityOf(Reuse reuse) const;
  // Entries leave through `dropped`, to be destroyed once the lock is released.
  void Unlink(Queue::iterator entry, Queue& dropped);
  void Evict(Queue& dropped);

  mutable ForkSafeMutex mutex_;
  uint64_t capacity_;
  std::array<Share, 2> shares_;
};

// One open file's entries, which go when it closes.
class CacheScope {
 public:
  explicit CacheScope(std::shared_ptr<Cache> cache) : cache_(std::move(cache)) {}
  ~CacheScope() { cache_->Forget(index_); }
  CacheScope(const CacheScope&) = delete;
  CacheScope& operator=(const CacheScope&) = delete;

  // Returns the entry, or else keeps and returns `make()`, a value with a `size_bytes()`.
  // Threads that miss together each make one, and all get the first.
  template <class Make, class T = std::invoke_result_t<Make>>
  std::shared_ptr<const T> Get(CacheKey key, Reuse reuse, const Make& make) const {
    if (auto found = cache_->Find(index_, key, reuse)) {
      return std::static_pointer_cast<const T>(std::move(found));
    }
    auto made = std::make_shared<const T>(make());
    const uint64_t size_bytes = made->size_bytes();
    return std::static_pointer_cast<const T>(
        cache_->Insert({&index_, key, std::move(made), size_bytes, reuse}));
  }

 private:
  std::shared_ptr<Cache> cache_;
  mutable Cache::Index index_;  // Guarded by the cache's mutex.
};

}  // namespace wimble
