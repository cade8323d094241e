// The default allocator.
//
//   under 32 KiB   the C++ heap, through a shelf of those freed lately
//   if it fits     a run of the cells of a slab, which is one huge page
//   above          an extent of its own
//
// Each thread has a home, with its own lock, shelf and slabs. Whoever frees a block, it is reused
// at home, since overwriting what lies in another core's cache is as slow as main memory. Blocks of
// different sizes share a slab, to fill it. But one block keeps a whole slab alive, so the smallest
// are kept apart from the rest. An empty slab goes back among the extents.

#include <algorithm>
#include <array>
#include <bit>
#include <bitset>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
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
constexpr size_t kCellsPerSlab = 128;
constexpr size_t kCellSize = kSlabRoom / kCellsPerSlab / kBufferAlignment * kBufferAlignment;
constexpr size_t kLargestBlock = kCellsPerSlab * kCellSize;
constexpr size_t kMostCellsKeptApart = 8;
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

// What a heap buffer holds while it is on a shelf.
struct Shelved {
  Shelved* next;
};

struct PoolHome;

struct Slab {
  using Cells = std::bitset<kCellsPerSlab>;

  static Slab& Of(uint8_t* block) {
    uint8_t* start = block - reinterpret_cast<uintptr_t>(block) % kHugePageSize;
    return *std::launder(reinterpret_cast<Slab*>(start + kSlabRoom));
  }

  uint8_t* start() { return reinterpret_cast<uint8_t*>(this) - kSlabRoom; }

  // There must be room.
  uint8_t* Take(size_t cells) {
    Cells starts = ~in_use;
    for (size_t length = 1; length < cells; ++length) starts &= starts >> 1;
    size_t first = 0;
    while (!starts[first]) ++first;
    Flip(first, cells);
    return start() + first * kCellSize;
  }

  void Return(const uint8_t* block, size_t cells) { Flip((block - start()) / kCellSize, cells); }

  void Flip(size_t first, size_t cells) {
    in_use ^= ~Cells() >> (kCellsPerSlab - cells) << first;
    room = 0;
    for (Cells starts = ~in_use; starts.any(); starts &= starts >> 1) ++room;
  }

  PoolHome* home;
  Cells in_use{};
  size_t room = kCellsPerSlab;  // The longest run of free cells.
  // Its neighbours among its home's slabs that have as much room.
  Slab* previous = nullptr;
  Slab* next = nullptr;
};
static_assert(kSlabRoom + sizeof(Slab) <= kHugePageSize);

// Slabs by their room. None is empty. The one linked last is first: its free cells may still be in
// the cache.
class SlabLists {
 public:
  void Link(Slab& slab) {
    slab.previous = nullptr;
    slab.next = std::exchange(firsts_[slab.room], &slab);
    if (slab.next != nullptr) slab.next->previous = &slab;
  }

  void Unlink(const Slab& slab) {
    (slab.previous != nullptr ? slab.previous->next : firsts_[slab.room]) = slab.next;
    if (slab.next != nullptr) slab.next->previous = slab.previous;
  }

  // Unlinks the slab with the least room that is enough, if there is one.
  Slab* TakeTightest(size_t cells) {
    for (Slab* slab : std::span(firsts_).subspan(cells)) {
      if (slab == nullptr) continue;
      Unlink(*slab);
      return slab;
    }
    return nullptr;
  }

 private:
  std::array<Slab*, kCellsPerSlab> firsts_{};
};

struct alignas(kCacheLineSize) PoolHome {
  ~PoolHome() { EmptyShelf(); }

  void EmptyShelf() {
    for (Shelved*& first : shelf) {
      while (first != nullptr) FreeOnHeap(std::exchange(first, first->next));
    }
    shelf_size = 0;
  }

  SlabLists& SlabsFor(size_t cells) { return cells <= kMostCellsKeptApart ? of_small : of_large; }

  ForkSafeMutex mutex;
  std::array<Shelved*, HeapClass::kCount> shelf{};
  size_t shelf_size = 0;
  SlabLists of_small;
  SlabLists of_large;
};

class BufferPool final : public Allocator {
 public:
  void* Allocate(size_t size) override {
    if (kUsesHeapAlone) return AllocateOnHeap(size);
    if (size < kSmallestBlock) return TakeSmall(HeapClass(size));
    if (size <= kLargestBlock) return TakeBlock(CeilDiv(size, kCellSize));
    return extents_.Take(RoundUp(size, kHugePageSize));
  }

  void Free(void* bytes, size_t size) noexcept override {
    if (kUsesHeapAlone) return FreeOnHeap(bytes);
    if (size < kSmallestBlock) return ReturnSmall(bytes, HeapClass(size));
    auto* start = static_cast<uint8_t*>(bytes);
    if (size <= kLargestBlock) return ReturnBlock(start, CeilDiv(size, kCellSize));
    extents_.Return(start, RoundUp(size, kHugePageSize));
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

  uint8_t* TakeBlock(size_t cells) {
    PoolHome& home = homes_[CallersSlot()];
    std::unique_lock lock(home.mutex);
    SlabLists& slabs = home.SlabsFor(cells);
    Slab* slab = slabs.TakeTightest(cells);
    if (slab == nullptr) {
      lock.unlock();
      uint8_t* start = extents_.Take(kHugePageSize);
      if (start == nullptr) return nullptr;
      slab = new (start + kSlabRoom) Slab{&home};
      lock.lock();
    }
    uint8_t* block = slab->Take(cells);
    slabs.Link(*slab);
    return block;
  }

  void ReturnBlock(uint8_t* block, size_t cells) {
    Slab& slab = Slab::Of(block);
    PoolHome& home = *slab.home;
    std::unique_lock lock(home.mutex);
    SlabLists& slabs = home.SlabsFor(cells);
    slabs.Unlink(slab);
    slab.Return(block, cells);
    if (slab.in_use.any()) return slabs.Link(slab);
    lock.unlock();
    extents_.Return(slab.start(), kHugePageSize);
  }

  ExtentPool extents_;
  std::array<PoolHome, kThreadSlots> homes_;
};

}  // namespace

std::shared_ptr<Allocator> MakeBufferPool() { return std::make_shared<BufferPool>(); }

}  // namespace wimble
