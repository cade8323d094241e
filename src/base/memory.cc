#include "base/memory.h"

#include <cstring>

namespace wimble {
namespace {

// No machine has this much, so a larger request comes from a size that a damaged file declared.
constexpr uint64_t kLargestAllocation = uint64_t{1} << 40;

}  // namespace

class Memory::Allocation final : public BufferOwner {
 public:
  Allocation(std::shared_ptr<Memory> memory, uint64_t size, uint64_t ceiling)
      : memory_(std::move(memory)), size_(size) {
    // A request that is refused is never counted, or it could make another thread's fail too.
    uint64_t used = memory_->used();
    do {
      if (used + size > ceiling) {
        throw LimitError(
            "the memory limit of {} bytes is too low: {} are in use and {} more needed",
            memory_->limit(), used, size);
      }
    } while (!memory_->used_.compare_exchange_weak(used, used + size, std::memory_order_relaxed));
    bytes_ = memory_->allocator_->Allocate(size + kBufferPadding);
    if (bytes_ == nullptr) {
      LeaveBudget();
      throw LimitError("out of memory: could not allocate {} bytes", size);
    }
  }

  ~Allocation() override {
    memory_->allocator_->Free(bytes_, size_ + kBufferPadding);
    LeaveBudget();
  }

  bool padded() const override { return true; }

  void LeaveBudget() override {
    if (charged_.exchange(false, std::memory_order_relaxed)) {
      memory_->used_.fetch_sub(size_, std::memory_order_relaxed);
    }
  }

  void* bytes() const { return bytes_; }

 private:
  std::shared_ptr<Memory> memory_;
  uint64_t size_;
  void* bytes_ = nullptr;
  std::atomic<bool> charged_{true};
};

std::shared_ptr<Memory> Memory::Spare() {
  auto spare = std::make_shared<Memory>(nullptr);
  spare->whole_ = whole_ ? whole_ : shared_from_this();
  return spare;
}

Buffer Memory::Allocate(uint64_t size) {
  if (size > kLargestAllocation) throw LimitError("cannot allocate {} bytes at once", size);
  auto allocation = whole_ ? std::make_shared<Allocation>(whole_, size, limit() / 2)
                           : std::make_shared<Allocation>(shared_from_this(), size, limit());
  const void* bytes = allocation->bytes();
  return {std::move(allocation), bytes, size};
}

Buffer Memory::AllocateZeroed(uint64_t size) {
  Buffer buffer = Allocate(size);
  std::memset(buffer.Mutable(), 0, size);
  return buffer;
}

Buffer Memory::Copy(Bytes bytes) {
  Buffer buffer = Allocate(bytes.size());
  CopyBytes(buffer.Mutable(), bytes.data(), bytes.size());
  return buffer;
}

void Memory::set_limit(uint64_t size_bytes) {
  limit_.store(size_bytes, std::memory_order_relaxed);
  allocator_->LimitIdle(size_bytes == kUnlimited ? kUnlimited : size_bytes / 8);
}

}  // namespace wimble
