#include "base/memory.h"

#include <array>
#include <cstring>

#include "base/thread_slot.h"

namespace wimble {
namespace {

// No machine has this much, so a larger request comes from a size that a damaged file declared.
constexpr uint64_t kLargestAllocation = uint64_t{1} << 40;

struct alignas(kCacheLineSize) Account {
  explicit Account(std::shared_ptr<Allocator> source) : allocator(std::move(source)) {}

  std::shared_ptr<Allocator> allocator;
  std::atomic<uint64_t> used{0};
};

class Allocation final : public BufferOwner {
 public:
  Allocation(std::shared_ptr<Account> account, uint64_t size)
      : account_(std::move(account)), size_(size) {}

  ~Allocation() override {
    if (bytes_ != nullptr) account_->allocator->Free(bytes_, size_ + kBufferPadding);
    LeaveBudget();
  }

  // Once the account has been charged.
  const void* Obtain() {
    charged_.store(true, std::memory_order_relaxed);
    bytes_ = account_->allocator->Allocate(size_ + kBufferPadding);
    if (bytes_ == nullptr) throw LimitError("out of memory: could not allocate {} bytes", size_);
    return bytes_;
  }

  bool padded() const override { return true; }

  void LeaveBudget() override {
    if (charged_.exchange(false, std::memory_order_relaxed)) {
      account_->used.fetch_sub(size_, std::memory_order_relaxed);
    }
  }

 private:
  std::shared_ptr<Account> account_;
  uint64_t size_;
  void* bytes_ = nullptr;
  std::atomic<bool> charged_{false};
};

}  // namespace

// Under a limit all threads charge one account. Without, each has its own, and none contend.
struct Memory::Budget {
  explicit Budget(const std::shared_ptr<Allocator>& allocator)
      : common(std::make_shared<Account>(allocator)) {
    for (auto& account : own) account = std::make_shared<Account>(allocator);
  }

  uint64_t OwnTotal() const {
    uint64_t total = 0;
    for (const auto& account : own) total += account->used.load(std::memory_order_relaxed);
    return total;
  }

  // A request that is refused is never counted, or it could make another thread's fail too.
  void ChargeCommon(uint64_t size, uint64_t ceiling) const {
    const uint64_t others = OwnTotal();
    uint64_t used = common->used.load(std::memory_order_relaxed);
    do {
      if (others + used + size > ceiling) {
        throw LimitError(
            "the memory limit of {} bytes is too low: {} are in use and {} more needed",
            limit.load(), others + used, size);
      }
    } while (!common->used.compare_exchange_weak(used, used + size, std::memory_order_relaxed));
  }

  std::atomic<uint64_t> limit{kUnlimited};
  std::shared_ptr<Account> common;
  std::array<std::shared_ptr<Account>, 16> own;  // Few, since a check of the limit reads them all.
};

Memory::Memory(std::shared_ptr<Allocator> allocator)
    : budget_(std::make_shared<Budget>(allocator)) {}

std::shared_ptr<Memory> Memory::Spare() const {
  auto spare = std::make_shared<Memory>(*this);
  spare->is_spare_ = true;
  return spare;
}

Buffer Memory::Allocate(uint64_t size) {
  if (size > kLargestAllocation) throw LimitError("cannot allocate {} bytes at once", size);
  const uint64_t most = limit();
  const std::shared_ptr<Account>& account =
      most == kUnlimited ? budget_->own[CallersSlot() % budget_->own.size()] : budget_->common;
  auto allocation = std::make_shared<Allocation>(account, size);
  if (most == kUnlimited) {
    account->used.fetch_add(size, std::memory_order_relaxed);
  } else {
    budget_->ChargeCommon(size, is_spare_ ? most / 2 : most);
  }
  const void* bytes = allocation->Obtain();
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

uint64_t Memory::used() const {
  return budget_->common->used.load(std::memory_order_relaxed) + budget_->OwnTotal();
}

uint64_t Memory::limit() const { return budget_->limit.load(std::memory_order_relaxed); }

void Memory::set_limit(uint64_t size_bytes) {
  budget_->limit.store(size_bytes, std::memory_order_relaxed);
  budget_->common->allocator->LimitIdle(size_bytes == kUnlimited ? kUnlimited : size_bytes / 8);
}

}  // namespace wimble
