#pragma once

#include <atomic>
#include <memory>

#include "base/cache.h"
#include "base/executor.h"
#include "base/memory.h"

namespace wimble {

// The threads and memory that operations run with. Thread-safe; changes apply to later operations.
class Context {
 public:
  // A null executor or allocator stands for the default one.
  explicit Context(std::shared_ptr<Executor> executor = nullptr,
                   std::shared_ptr<Allocator> allocator = nullptr);

  // Shared by the whole process.
  static const std::shared_ptr<Context>& Default();

  Executor& executor() const { return *executor_; }
  Memory& memory() const { return *memory_; }
  Memory& spare_memory() const { return *spare_memory_; }  // See Memory::Spare.
  const std::shared_ptr<Cache>& cache() const { return cache_; }

  // How many threads one operation uses, the caller's included: 1 never uses the executor.
  size_t threads() const { return threads_.load(std::memory_order_relaxed); }
  void set_threads(size_t count);

  // Bounds the working memory of all operations together, and the cache within it.
  void set_memory_limit(uint64_t size_bytes);

 private:
  std::atomic<size_t> threads_;
  std::shared_ptr<Executor> executor_;
  std::shared_ptr<Memory> memory_;
  std::shared_ptr<Memory> spare_memory_;
  std::shared_ptr<Cache> cache_;
};

}  // namespace wimble
