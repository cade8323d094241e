#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <system_error>
#include <thread>

#include "base/executor.h"
#include "base/fork.h"
#include "base/spin.h"

namespace wimble {
namespace {

constexpr auto kIdleSpin = std::chrono::microseconds(100);

// The workers of one process. They are detached and share its ownership, so that nothing has to
// wait for them when the process exits.
class Crew : public std::enable_shared_from_this<Crew> {
 public:
  void Submit(std::function<void()> task, size_t max_workers) {
    LockEagerly(mutex_);
    const std::lock_guard guard(mutex_, std::adopt_lock);
    if (idle_ <= tasks_.size() && workers_ < max_workers) StartWorker();
    if (workers_ == 0) return;
    tasks_.push_back(std::move(task));
    has_tasks_ = true;
    wake_.notify_one();
  }

  void Dismiss() {
    const std::lock_guard guard(mutex_);
    dismissed_ = true;
    wake_.notify_all();
  }

 private:
  void StartWorker() {
    // Signals are for the host's threads: a worker inherits a mask that blocks them.
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    try {
      std::thread([self = shared_from_this()] { self->Work(); }).detach();
      ++workers_;
      ++idle_;
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): callers do the work.
    }
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  }

  void Work() {
    while (true) {
      SpinUntil(kIdleSpin, [&] { return has_tasks_.load(std::memory_order_relaxed); });
      LockEagerly(mutex_);
      std::unique_lock lock(mutex_, std::adopt_lock);
      wake_.wait(lock, [&] { return dismissed_ || !tasks_.empty(); });
      if (tasks_.empty()) return;
      const std::function<void()> task = std::move(tasks_.front());
      tasks_.pop_front();
      has_tasks_ = !tasks_.empty();
      --idle_;
      lock.unlock();
      task();
      ++idle_;
    }
  }

  std::mutex mutex_;
  std::condition_variable wake_;
  std::deque<std::function<void()>> tasks_;
  std::atomic<bool> has_tasks_{false};
  std::atomic<size_t> idle_{0};
  size_t workers_ = 0;
  bool dismissed_ = false;
};

class ThreadPool final : public Executor {
 public:
  explicit ThreadPool(std::function<size_t()> max_workers) : max_workers_(std::move(max_workers)) {}
  ~ThreadPool() override { CurrentCrew().Dismiss(); }

  void Submit(std::function<void()> task) override {
    CurrentCrew().Submit(std::move(task), max_workers_());
  }

 private:
  // After a fork the parent's crew is left untouched, kept alive by workers that no longer exist.
  Crew& CurrentCrew() {
    const std::lock_guard guard(mutex_);
    if (generation_ != ForkGeneration()) {
      generation_ = ForkGeneration();
      crew_ = std::make_shared<Crew>();
    }
    return *crew_;
  }

  std::function<size_t()> max_workers_;
  ForkSafeMutex mutex_;
  uint64_t generation_ = ForkGeneration();
  std::shared_ptr<Crew> crew_ = std::make_shared<Crew>();
};

}  // namespace

std::shared_ptr<Executor> MakeThreadPool(std::function<size_t()> max_workers) {
  return std::make_shared<ThreadPool>(std::move(max_workers));
}

size_t AvailableProcessors() {
#ifdef __linux__
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
#endif
  return std::max(1U, std::thread::hardware_concurrency());
}

}  // namespace wimble
