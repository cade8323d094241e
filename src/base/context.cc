#include "base/context.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint64_t kDefaultCacheSize = uint64_t{256} << 20;

}  // namespace

Context::Context(std::shared_ptr<Executor> executor, std::shared_ptr<Allocator> allocator)
    : threads_(AvailableProcessors()),
      executor_(executor ? std::move(executor) : MakeThreadPool([this] { return threads() - 1; })),
      memory_(std::make_shared<Memory>(allocator ? std::move(allocator) : MakeBufferPool())),
      spare_memory_(memory_->Spare()),
      cache_(std::make_shared<Cache>(kDefaultCacheSize)) {}

const std::shared_ptr<Context>& Context::Default() {
  // Never destroyed: a host's thread may still be reading while the process exits.
  static const auto* const context = new std::shared_ptr<Context>(std::make_shared<Context>());
  return *context;
}

void Context::set_threads(size_t count) {
  if (count == 0) throw InvalidArgumentError("threads must be at least 1");
  threads_.store(count, std::memory_order_relaxed);
}

void Context::set_memory_limit(uint64_t size_bytes) {
  if (size_bytes == 0) throw InvalidArgumentError("memory_limit must be above 0");
  memory_->set_limit(size_bytes);
  cache_->set_capacity(std::min(kDefaultCacheSize, size_bytes / 8));
}

}  // namespace wimble
