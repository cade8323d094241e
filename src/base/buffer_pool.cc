// The buffer pool maps memory in extents, each a whole number of huge pages.
//
//   under 32 KiB   the C++ heap
//   up to 1 MiB    one of the equal blocks of a slab, which is one huge page
//   above          an extent of its own
//
// An extent with nothing in it is idle, and serves any size class. The newest idle extents stay as
// they are. Older ones are offered to the kernel, which takes them only if it runs short, and are
// unmapped by a later call once they have gone unused for a while.
//
// Slabs and warm extents have a home: the thread that took them. Whoever frees a buffer, it is
// reused at home, since overwriting what lies in another core's cache is as slow as main memory.

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <deque>
#include <limits>
#include <optional>
#include <unordered_map>
#include <vector>

#include "base/allocator.h"
#include "base/bytes.h"
#include "base/fork.h"

#ifdef WIMBLE_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

namespace wimble {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kHugePageSize = size_t{2} << 20;
constexpr size_t kSlabSize = kHugePageSize;
constexpr size_t kLargestBlock = kSlabSize / 2;
#ifdef WIMBLE_SANITIZED
constexpr size_t kSmallestBlock = std::numeric_limits<size_t>::max();  // ASan guards only the heap.
#else
constexpr size_t kSmallestBlock = size_t{32} << 10;
#endif
constexpr size_t kMostBlocksPerSlab = 64;
constexpr size_t kHomes = 64;
constexpr size_t kWarmIdleSize = size_t{64} << 20;
constexpr size_t kIdleSizeKeptAtHome = size_t{12} << 20;  // Beyond this, any thread may take it.
constexpr auto kIdleLifetime = std::chrono::seconds(30);

// A size class is a number of blocks to the slab, kept to two significant bits from 8 on: each
// class in use holds a slab, however few of its blocks are.
size_t BlocksPerSlab(size_t size) {
  const size_t fit = kSlabSize / RoundUp(size, kBufferAlignment);
  const int dropped_bits = fit < 8 ? 0 : static_cast<int>(std::bit_width(fit)) - 2;
  return fit >> dropped_bits << dropped_bits;
}

// Aligned by hand, with the distance moved in the byte before: posix_memalign bypasses the heap's
// per-thread cache, and fragments it.
void* AllocateOnHeap(size_t size) {
  auto* raw = static_cast<uint8_t*>(std::malloc(size + kBufferAlignment));
  if (raw == nullptr) return nullptr;
  const size_t lead = kBufferAlignment - reinterpret_cast<uintptr_t>(raw) % kBufferAlignment;
  raw[lead - 1] = lead;
#ifdef WIMBLE_SANITIZED
  ASAN_POISON_MEMORY_REGION(raw + lead + size, kBufferAlignment - lead);
#endif
  return raw + lead;
}

void FreeOnHeap(void* bytes) {
  auto* start = static_cast<uint8_t*>(bytes);
  std::free(start - start[-1]);
}

size_t CallersHome() {
  static std::atomic<size_t> threads{0};
  thread_local const size_t home = threads++ % kHomes;
  return home;
}

// Extents are aligned to kSlabSize, so that a block's address leads to its slab.
uint8_t* MapExtent(size_t size) {
  void* mapped =
      mmap(nullptr, size + kSlabSize, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) return nullptr;
  const auto address = reinterpret_cast<uintptr_t>(mapped);
  const size_t lead = RoundUp(address, kSlabSize) - address;
  uint8_t* start = static_cast<uint8_t*>(mapped) + lead;
  if (lead != 0) munmap(mapped, lead);
  munmap(start + size, kSlabSize - lead);
#ifdef MADV_HUGEPAGE
  madvise(start, size, MADV_HUGEPAGE);
#endif
  return start;
}

class BufferPool final : public Allocator {
 public:
  ~BufferPool() override { LimitIdle(0); }

  void* Allocate(size_t size) override {
    if (size < kSmallestBlock) return AllocateOnHeap(size);
    const size_t home = CallersHome();
    const std::lock_guard guard(mutex_);
    if (size > kLargestBlock) return TakeExtent(RoundUp(size, kHugePageSize), home);
    return TakeBlock(BlocksPerSlab(size), home);
  }

  void Free(void* bytes, size_t size) noexcept override {
    if (size < kSmallestBlock) return FreeOnHeap(bytes);
    const std::lock_guard guard(mutex_);
    auto* start = static_cast<uint8_t*>(bytes);
    if (size > kLargestBlock) return Retire(start, RoundUp(size, kHugePageSize));
    ReturnBlock(start, BlocksPerSlab(size));
  }

  void LimitIdle(size_t size_bytes) override {
    const std::lock_guard guard(mutex_);
    idle_limit_ = size_bytes;
    Trim();
  }

 private:
  struct IdleExtent {
    uint8_t* start;
    size_t size;
    size_t home;
    Clock::time_point since;
  };
  struct ExtentUse {
    size_t home = 0;
    size_t blocks = 0;  // In use, if it is a slab.
  };
  using FreeBlocks = std::array<std::vector<uint8_t*>, kMostBlocksPerSlab + 1>;  // By size class.

  // Extents by age, oldest first.
  struct IdleList {
    std::deque<IdleExtent> extents;
    size_t size_bytes = 0;

    void PushNewest(const IdleExtent& extent) {
      extents.push_back(extent);
      size_bytes += extent.size;
    }
    IdleExtent PopOldest() {
      const IdleExtent extent = extents.front();
      extents.pop_front();
      size_bytes -= extent.size;
      return extent;
    }
    uint8_t* TakeNewest(size_t size, std::optional<size_t> home = std::nullopt) {
      const auto found = std::find_if(extents.rbegin(), extents.rend(), [&](const auto& idle) {
        return idle.size == size && idle.home == home.value_or(idle.home);
      });
      if (found == extents.rend()) return nullptr;
      uint8_t* start = found->start;
      extents.erase(std::next(found).base());
      size_bytes -= size;
      return start;
    }
  };

  static uint8_t* SlabOf(uint8_t* block) {
    return block - reinterpret_cast<uintptr_t>(block) % kSlabSize;
  }

  // The block freed last goes out first, while it is still in the processor's cache.
  uint8_t* TakeBlock(size_t blocks_per_slab, size_t home) {
    std::vector<uint8_t*>& free_blocks = free_blocks_[home][blocks_per_slab];
    if (free_blocks.empty()) {
      uint8_t* slab = TakeExtent(kSlabSize, home);
      if (slab == nullptr) return nullptr;
      const size_t stride = kSlabSize / blocks_per_slab / kBufferAlignment * kBufferAlignment;
      for (size_t i = blocks_per_slab; i-- > 0;) free_blocks.push_back(slab + i * stride);
    }
    uint8_t* block = free_blocks.back();
    free_blocks.pop_back();
    ++uses_[SlabOf(block)].blocks;
    return block;
  }

  void ReturnBlock(uint8_t* block, size_t blocks_per_slab) {
    uint8_t* slab = SlabOf(block);
    ExtentUse& use = uses_[slab];
    std::vector<uint8_t*>& free_blocks = free_blocks_[use.home][blocks_per_slab];
    free_blocks.push_back(block);
    if (--use.blocks != 0) return;
    std::erase_if(free_blocks, [&](uint8_t* other) { return SlabOf(other) == slab; });
    Retire(slab, kSlabSize);
  }

  uint8_t* TakeExtent(size_t size, size_t home) {
    uint8_t* start = warm_.TakeNewest(size, home);
    if (start == nullptr) start = offered_.TakeNewest(size);
    if (start == nullptr && warm_.size_bytes > kIdleSizeKeptAtHome) start = warm_.TakeNewest(size);
    if (start == nullptr) start = MapInPlaceOfOffered(size);
    if (start != nullptr) uses_[start] = {home};
    return start;
  }

  uint8_t* MapInPlaceOfOffered(size_t size) {
    // Give up as much of what does not fit, so that the pool never outgrows its peak use.
    for (size_t unmapped = 0; unmapped < size && !offered_.extents.empty();) {
      unmapped += UnmapOldest(offered_);
    }
    return MapExtent(size);
  }

  void Retire(uint8_t* start, size_t size) {
    warm_.PushNewest({start, size, uses_[start].home, Clock::now()});
    Trim();
  }

  void Trim() {
    while (warm_.size_bytes > std::min(kWarmIdleSize, idle_limit_)) {
      const IdleExtent extent = warm_.PopOldest();
      madvise(extent.start, extent.size, MADV_FREE);
      offered_.PushNewest(extent);
    }
    while (!offered_.extents.empty() &&
           (offered_.size_bytes > idle_limit_ - warm_.size_bytes ||
            Clock::now() - offered_.extents.front().since > kIdleLifetime)) {
      UnmapOldest(offered_);
    }
  }

  size_t UnmapOldest(IdleList& list) {
    const IdleExtent extent = list.PopOldest();
    munmap(extent.start, extent.size);
    uses_.erase(extent.start);
    return extent.size;
  }

  ForkSafeMutex mutex_;
  std::unordered_map<size_t, FreeBlocks> free_blocks_;  // By home.
  std::unordered_map<uint8_t*, ExtentUse> uses_;
  IdleList warm_;
  IdleList offered_;
  size_t idle_limit_ = std::numeric_limits<size_t>::max();
};

}  // namespace

std::shared_ptr<Allocator> MakeBufferPool() { return std::make_shared<BufferPool>(); }

}  // namespace wimble
