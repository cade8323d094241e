// What open files remember: parsed metadata, dictionaries, checksums. Anything here can be made
// again, so entries are dropped when the cache is full, least recently used first.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <list>
#include <memory>
#include <unordered_map>

#include "base/fork.h"
#include "base/thread_slot.h"

namespace wimble {

// When an entry is likely to be wanted again. The two kinds have separate shares of the cache, so
// that a long scan neither grows in memory nor evicts what point reads rely on.
enum class Reuse : uint8_t {
  kSoon,   // By the neighbouring splits of one scan.
  kLater,  // By any later call.
};

// Names an entry among one scope's values of one type.
struct CacheKey {
  uint64_t object;
  uint64_t part = 0;
  bool operator==(const CacheKey&) const = default;
};

// Thread-safe. Keys are spread over shards, each with a lock of its own and all with one capacity.
class Cache {
 public:
  explicit Cache(uint64_t capacity_bytes) : capacity_(capacity_bytes) {}

  void set_capacity(uint64_t size_bytes);
  uint64_t size_bytes() const;

 private:
  friend class CacheScope;

  struct Entry;
  using Queue = std::list<Entry>;  // Most recently used first.
  struct TypedKey {
    CacheKey key;
    const void* type;
    bool operator==(const TypedKey&) const = default;
  };
  template <class T>
  static inline char type_tag_ = 0;  // Its address stands for the type.
  struct KeyHash {
    size_t operator()(const TypedKey& typed) const {
      return typed.key.object * kMixer + typed.key.part;
    }
  };
  static constexpr uint64_t kMixer = 0x9E3779B97F4A7C15;
  using Index = std::unordered_map<TypedKey, Queue::iterator, KeyHash>;
  struct Entry {
    Index* index;
    TypedKey key;
    std::shared_ptr<const void> value;
    uint64_t size_bytes;
    Reuse reuse;
    uint64_t last_use = 0;  // By clock_.
  };

  // What one shard holds of one kind of Reuse.
  struct Share {
    void NoteOldest();

    Queue queue;
    std::atomic<uint64_t> oldest_use{UINT64_MAX};  // Read without the lock.
  };
  struct alignas(kCacheLineSize) Shard {
    Share& share(Reuse reuse) { return shares[static_cast<size_t>(reuse)]; }

    ForkSafeMutex mutex;
    std::array<Share, 2> shares;
  };
  static constexpr size_t kShards = 16;
  // A scope's entries in each shard, under that shard's lock. Null until it has had one.
  using Indexes = std::array<std::unique_ptr<Index>, kShards>;

  static size_t ShardOf(const Indexes& indexes, const TypedKey& key);
  std::shared_ptr<const void> Find(Indexes& indexes, const TypedKey& key, Reuse reuse);
  std::shared_ptr<const void> Insert(Indexes& indexes, Entry entry);
  void Forget(Indexes& indexes);

  std::atomic<uint64_t>& SizeOf(Reuse reuse) { return sizes_[static_cast<size_t>(reuse)]; }
  uint64_t CapacityOf(Reuse reuse) const;
  // These two move an entry out of and into a shard, whose lock is held. An entry that stays
  // outside is destroyed once the lock is released.
  void Unlink(Shard& shard, Queue::iterator entry, Queue& outside);
  void Link(Shard& shard, Queue& outside);
  void Evict(Reuse reuse);

  std::atomic<uint64_t> capacity_;
  std::atomic<uint64_t> clock_{0};  // Counts insertions, so that a hit writes nothing common.
  std::array<std::atomic<uint64_t>, 2> sizes_{};
  std::array<Shard, kShards> shards_;
};

// One open file's entries, which go when it closes.
class CacheScope {
 public:
  explicit CacheScope(std::shared_ptr<Cache> cache) : cache_(std::move(cache)) {}
  ~CacheScope() { cache_->Forget(indexes_); }
  CacheScope(const CacheScope&) = delete;
  CacheScope& operator=(const CacheScope&) = delete;

  // Returns the entry, or else keeps and returns `make()`, a value with a `size_bytes()`.
  // Threads that miss together each make one, and all get the first.
  template <class Make, class T = std::invoke_result_t<Make>>
  std::shared_ptr<const T> Get(CacheKey key, Reuse reuse, const Make& make) const {
    const Cache::TypedKey typed{key, &Cache::type_tag_<T>};
    if (auto found = cache_->Find(indexes_, typed, reuse)) {
      return std::static_pointer_cast<const T>(std::move(found));
    }
    auto made = std::make_shared<const T>(make());
    const uint64_t size_bytes = made->size_bytes();
    return std::static_pointer_cast<const T>(
        cache_->Insert(indexes_, {nullptr, typed, std::move(made), size_bytes, reuse}));
  }

 private:
  std::shared_ptr<Cache> cache_;
  mutable Cache::Indexes indexes_;
};

}  // namespace wimble
