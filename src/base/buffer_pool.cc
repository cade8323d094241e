// The default allocator.
//
//   under 32 KiB   the C++ heap, through a shelf of those freed lately
//   up to 1 MiB    one of the equal blocks of a slab, which is one huge page
//   above          an extent of its own
//
// Each thread has a home, with its own lock, shelf and slabs. Whoever frees a block, it is reused
// at home, since overwriting what lies in another core's cache is as slow as main memory. An empty
// slab goes back among the extents, and then serves any size.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <utility>

#include "base/allocator.h"
#include "base/bytes.h"
#include "base/extent_pool.h"
#include "base/thread_slot.h"

#ifdef WIMBLE_SANITIZED
#include <sanitizer/asan_interface.h>
#endif

namespace wimble {
namespace {

#ifdef WIMBLE_SANITIZED
constexpr bool kUsesHeapAlone = true;  // ASan guards nothing else.
#else
constexpr bool kUsesHeapAlone = false;
#endif

constexpr size_t kSmallestBlock = size_t{32} << 10;
constexpr size_t kSlabRoom = kHugePageSize - kBufferAlignment;  // Its description follows.
constexpr size_t kLargestBlock = kSlabRoom / 2 / kBufferAlignment * kBufferAlignment;
constexpr size_t kMostBlocksPerSlab = kSlabRoom / kSmallestBlock;
constexpr size_t kShelfSize = size_t{512} << 10;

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

// Heap buffers come in four sizes to each doubling.
struct HeapClass {
  static constexpr size_t kCount = 4 * std::bit_width(kSmallestBlock);

  explicit HeapClass(size_t wanted) {
    const size_t last = std::max(wanted, kBufferAlignment) - 1;
    const size_t dropped_bits = std::bit_width(last) - 3;
    number = 4 * dropped_bits + (last >> dropped_bits) % 4;
    size = ((last >> dropped_bits) + 1) << dropped_bits;
  }

  size_t number;
  size_t size;
};

// A slab's size class is its number of blocks, kept to two significant bits from 8 on: each class
// in use holds a slab, however few of its blocks are.
size_t BlocksPerSlab(size_t size) {
  const size_t fit = kSlabRoom / RoundUp(size, kBufferAlignment);
  const int dropped_bits = fit < 8 ? 0 : static_cast<int>(std::bit_width(fit)) - 2;
  return fit >> dropped_bits << dropped_bits;
}

// What a heap buffer holds while it is on a shelf.
struct Shelved {
  Shelved* next;
};

struct PoolHome;

struct Slab {
  static Slab& Of(uint8_t* block) {
    uint8_t* start = block - reinterpret_cast<uintptr_t>(block) % kHugePageSize;
    return *std::launder(reinterpret_cast<Slab*>(start + kSlabRoom));
  }

  uint8_t* start() { return reinterpret_cast<uint8_t*>(this) - kSlabRoom; }
  size_t stride() const { return kSlabRoom / blocks / kBufferAlignment * kBufferAlignment; }
  bool is_full() const { return in_use == (uint64_t{1} << blocks) - 1; }

  PoolHome* home;
  size_t blocks;
  uint64_t in_use = 0;  // A bit for each block.
  // Its neighbours among its home's slabs that have a free block.
  Slab* previous = nullptr;
  Slab* next = nullptr;
};
static_assert(kSlabRoom + sizeof(Slab) <= kHugePageSize && kMostBlocksPerSlab < 64);

struct alignas(kCacheLineSize) PoolHome {
  ~PoolHome() { EmptyShelf(); }

  void EmptyShelf() {
    for (Shelved*& first : shelf) {
      while (first != nullptr) FreeOnHeap(std::exchange(first, first->next));
    }
    shelf_size = 0;
  }

  void Open(Slab& slab) {
    slab.previous = nullptr;
    slab.next = std::exchange(open_slabs[slab.blocks], &slab);
    if (slab.next != nullptr) slab.next->previous = &slab;
  }

  void Close(const Slab& slab) {
    (slab.previous != nullptr ? slab.previous->next : open_slabs[slab.blocks]) = slab.next;
    if (slab.next != nullptr) slab.next->previous = slab.previous;
  }

  ForkSafeMutex mutex;
  std::array<Shelved*, HeapClass::kCount> shelf{};
  size_t shelf_size = 0;
  // By size class. The one that had a block freed last is first: that may still be in the cache.
  std::array<Slab*, kMostBlocksPerSlab + 1> open_slabs{};
};

class BufferPool final : public Allocator {
 public:
  void* Allocate(size_t size) override {
    if (kUsesHeapAlone) return AllocateOnHeap(size);
    if (size < kSmallestBlock) return TakeSmall(HeapClass(size));
    if (size <= kLargestBlock) return TakeBlock(BlocksPerSlab(size));
    return extents_.Take(RoundUp(size, kHugePageSize));
  }

  void Free(void* bytes, size_t size) noexcept override {
    if (kUsesHeapAlone) return FreeOnHeap(bytes);
    if (size < kSmallestBlock) return ReturnSmall(bytes, HeapClass(size));
    if (size <= kLargestBlock) return ReturnBlock(static_cast<uint8_t*>(bytes));
    extents_.Return(static_cast<uint8_t*>(bytes), RoundUp(size, kHugePageSize));
  }

  void LimitIdle(size_t size_bytes) override { extents_.LimitIdle(size_bytes); }

 private:
  void* TakeSmall(HeapClass kind) {
    PoolHome& home = homes_[CallersSlot()];
    if (const std::lock_guard guard(home.mutex); Shelved* bytes = home.shelf[kind.number]) {
      home.shelf[kind.number] = bytes->next;
      home.shelf_size -= kind.size;
      return bytes;
    }
    return AllocateOnHeap(kind.size);
  }

  // A full shelf is emptied, so that it follows the sizes in use.
  void ReturnSmall(void* bytes, HeapClass kind) {
    PoolHome& home = homes_[CallersSlot()];
    const std::lock_guard guard(home.mutex);
    if (home.shelf_size + kind.size > kShelfSize) home.EmptyShelf();
    home.shelf[kind.number] = new (bytes) Shelved{home.shelf[kind.number]};
    home.shelf_size += kind.size;
  }

  uint8_t* TakeBlock(size_t blocks) {
    PoolHome& home = homes_[CallersSlot()];
    std::unique_lock lock(home.mutex);
    if (home.open_slabs[blocks] == nullptr) {
      lock.unlock();
      uint8_t* start = extents_.Take(kHugePageSize);
      if (start == nullptr) return nullptr;
      auto* added = new (start + kSlabRoom) Slab{&home, blocks};
      lock.lock();
      home.Open(*added);
    }
    Slab& slab = *home.open_slabs[blocks];
    const int block = std::countr_one(slab.in_use);
    slab.in_use |= uint64_t{1} << block;
    if (slab.is_full()) home.Close(slab);
    return slab.start() + block * slab.stride();
  }

  void ReturnBlock(uint8_t* block) {
    Slab& slab = Slab::Of(block);
    PoolHome& home = *slab.home;
    std::unique_lock lock(home.mutex);
    if (!slab.is_full()) home.Close(slab);
    slab.in_use &= ~(uint64_t{1} << (block - slab.start()) / slab.stride());
    if (slab.in_use != 0) return home.Open(slab);
    lock.unlock();
    extents_.Return(slab.start(), kHugePageSize);
  }

  ExtentPool extents_;
  std::array<PoolHome, kThreadSlots> homes_;
};

}  // namespace

std::shared_ptr<Allocator> MakeBufferPool() { return std::make_shared<BufferPool>(); }

}  // namespace wimble
