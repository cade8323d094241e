#include "base/task_queue.h"

#include <atomic>
#include <condition_variable>
#include <exception>

#include "base/spin.h"

namespace wimble {
namespace {

constexpr auto kWaitSpin = std::chrono::microseconds(200);
constexpr auto kPollInterval = std::chrono::milliseconds(20);

}  // namespace

// Workers share its ownership, since the executor may start one after the queue has gone.
struct TaskQueue::Shared {
  struct Slot {
    std::function<void()> task;
    std::exception_ptr error;
    std::atomic<bool> done{false};
  };

  std::unique_lock<std::mutex> Lock() {
    LockEagerly(mutex);
    return {mutex, std::adopt_lock};
  }

  // Runs the oldest unclaimed task, if there is one, releasing the lock meanwhile.
  bool RunOne(std::unique_lock<std::mutex>& lock) {
    if (claimed == slots.size()) return false;
    Slot& slot = slots[claimed++];
    lock.unlock();
    try {
      slot.task();
    } catch (...) {
      slot.error = std::current_exception();
    }
    slot.task = nullptr;
    lock = Lock();
    slot.done = true;
    finished.notify_one();
    return true;
  }

  void Drain() {
    auto lock = Lock();
    while (RunOne(lock)) {
    }
    --workers;
  }

  const uint64_t fork_generation = ForkGeneration();
  std::mutex mutex;
  std::condition_variable finished;
  std::deque<Slot> slots;  // Oldest first. The first `claimed` of them have started.
  size_t claimed = 0;
  size_t workers = 0;  // Calls of Drain that have been submitted and have not returned.
};

TaskQueue::TaskQueue(Context& context, const StopToken& stop, size_t threads)
    : context_(context),
      stop_(stop),
      max_workers_(threads - 1),
      shared_(std::make_shared<Shared>()) {}

TaskQueue::~TaskQueue() { Clear(); }

void TaskQueue::Push(std::function<void()> task) {
  ThrowIfForked();
  auto lock = shared_->Lock();
  shared_->slots.emplace_back().task = std::move(task);
  ++size_;
  if (shared_->workers == max_workers_) return;
  ++shared_->workers;
  lock.unlock();
  context_.executor().Submit([shared = shared_] { shared->Drain(); });
}

void TaskQueue::AwaitOldest() {
  ThrowIfForked();
  Shared& shared = *shared_;
  std::unique_lock<std::mutex> lock;
  while (true) {
    stop_.Poll();
    lock = shared.Lock();
    const Shared::Slot& oldest = shared.slots.front();
    const auto is_done = [&] { return oldest.done.load(); };
    if (!is_done() && !shared.RunOne(lock)) {
      lock.unlock();
      SpinUntil(kWaitSpin, is_done);
      lock = shared.Lock();
      shared.finished.wait_for(lock, kPollInterval, is_done);
    }
    if (is_done()) break;
    lock.unlock();
  }
  const std::exception_ptr error = std::move(shared.slots.front().error);
  shared.slots.pop_front();
  --shared.claimed;
  --size_;
  lock.unlock();
  if (error) std::rethrow_exception(error);
}

void TaskQueue::Clear() {
  size_ = 0;
  Shared& shared = *shared_;
  if (shared.fork_generation != ForkGeneration()) return;  // Its workers stayed in the parent.
  auto lock = shared.Lock();
  while (shared.slots.size() > shared.claimed) shared.slots.pop_back();
  for (const Shared::Slot& slot : shared.slots) {
    shared.finished.wait(lock, [&] { return slot.done.load(); });
  }
  shared.slots.clear();
  shared.claimed = 0;
}

void TaskQueue::ThrowIfForked() const {
  if (shared_->fork_generation != ForkGeneration()) {
    throw InvalidArgumentError("a stream that began before a fork cannot continue in the child");
  }
}

void ParallelFor(Context& context, const StopToken& stop, size_t threads, size_t count,
                 FunctionRef<void(size_t)> body) {
  if (threads <= 1 || count <= 1) {
    for (size_t i = 0; i < count; ++i) {
      stop.Poll();
      body(i);
    }
    return;
  }
  TaskQueue queue(context, stop, threads);
  for (size_t i = 0; i < count; ++i) queue.Push([&body, i] { body(i); });
  while (queue.size() != 0) queue.AwaitOldest();
}

}  // namespace wimble
