// Runs tasks in parallel and finishes them in order. This is the engine's only form of parallelism.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "base/context.h"
#include "base/function_ref.h"
#include "base/stop_token.h"

namespace wimble {

// Belongs to one thread at a time, the waiter. Tasks start in the order pushed, on workers or on
// the waiter, and must not wait for one another. The context and the token must outlive the queue.
class TaskQueue {
 public:
  // At most `threads` tasks run at once, counting the waiter's.
  TaskQueue(Context& context, const StopToken& stop, size_t threads);
  ~TaskQueue();
  TaskQueue(const TaskQueue&) = delete;
  TaskQueue& operator=(const TaskQueue&) = delete;

  // The number of tasks pushed and not yet awaited.
  size_t size() const { return size_; }

  void Push(std::function<void()> task);

  // Waits for the oldest task, running unclaimed ones meanwhile, and removes it. Rethrows what it
  // threw. If the stop token throws instead, the task stays.
  void AwaitOldest();

  // Drops the tasks that have not started, and waits for the others.
  void Clear();

 private:
  struct Shared;

  void ThrowIfForked() const;

  Context& context_;
  const StopToken& stop_;
  size_t max_workers_;
  size_t size_ = 0;
  std::shared_ptr<Shared> shared_;
};

// A TaskQueue whose tasks return values.
template <class T>
class OrderedResults {
 public:
  OrderedResults(Context& context, const StopToken& stop, size_t threads)
      : queue_(context, stop, threads) {}

  size_t size() const { return queue_.size(); }
  bool empty() const { return size() == 0; }

  template <class Task>
  void Push(Task task) {
    std::optional<T>& result = results_.emplace_back();
    queue_.Push([&result, run = std::move(task)]() mutable { result.emplace(run()); });
  }

  // Returns the oldest task's result. If it throws, every other task has been dropped.
  T Pop() {
    try {
      queue_.AwaitOldest();
    } catch (...) {
      Clear();
      throw;
    }
    T result = std::move(results_.front()).value();
    results_.pop_front();
    return result;
  }

  void Clear() {
    queue_.Clear();
    results_.clear();
  }

 private:
  std::deque<std::optional<T>> results_;  // Outlives the tasks that write to it.
  TaskQueue queue_;
};

// Calls `body(i)` for each i below `count`, on up to `threads` threads. Rethrows the error of the
// lowest i that failed.
void ParallelFor(Context& context, const StopToken& stop, size_t threads, size_t count,
                 FunctionRef<void(size_t)> body);

}  // namespace wimble
