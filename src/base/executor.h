#pragma once

#include <cstddef>
#include <functional>
#include <memory>

namespace wimble {

// Lends threads. The engine never depends on it for progress: whoever waits for work runs what no
// worker has claimed, so a task may run late or not at all. Callable from any thread.
class Executor {
 public:
  virtual ~Executor() = default;
  // `task` does not throw.
  virtual void Submit(std::function<void()> task) = 0;
};

// The default executor. It starts workers on demand, while it has fewer than `max_workers()`.
std::shared_ptr<Executor> MakeThreadPool(std::function<size_t()> max_workers);

// The number of processors that this process may run on.
size_t AvailableProcessors();

}  // namespace wimble
