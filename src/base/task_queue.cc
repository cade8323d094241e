#include "base/task_queue.h"

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>

#include "base/interleave.h"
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

  // The tasks as one thread takes them. Only the waiter has a token to poll.
  class Taker final : public Backlog {
   public:
    Taker(Shared& shared, const StopToken* stop) : shared_(shared), stop_(stop) {}

    // Each thread takes its share, and the waiter no more once it has something to return.
    bool ShouldStart(size_t running) override {
      const auto lock = shared_.Lock();
      return shared_.has_unclaimed() && running * shared_.threads < shared_.slots.size() &&
             !(stop_ != nullptr && shared_.slots.front().done) &&
             HasRoomBeside(running * shared_.threads, shared_.memory);
    }
    void RunNext() noexcept override { shared_.RunOne(); }
    void CheckStop() override {
      if (stop_ != nullptr) stop_->Poll();
      if (shared_.clearing) throw CancelledError("the operation was stopped");
    }

   private:
    Shared& shared_;
    const StopToken* stop_;
  };

  Shared(const Memory& budget, size_t thread_count) : memory(budget), threads(thread_count) {}

  bool has_unclaimed() const { return claimed != slots.size(); }

  // Runs the oldest unclaimed task, if there is one.
  void RunOne() {
    auto lock = Lock();
    if (!has_unclaimed()) return;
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
  }

  void Drain() {
    Taker taker(*this, nullptr);
    auto lock = Lock();
    while (has_unclaimed()) {
      lock.unlock();
      try {
        Interleave(taker);
      } catch (...) {  // NOLINT(bugprone-empty-catch): the tasks that it ended have it too.
      }
      lock = Lock();
    }
    --workers;
  }

  const Memory& memory;  // Alive while there are tasks.
  const size_t threads;
  std::atomic<bool> clearing{false};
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
      shared_(std::make_shared<Shared>(context.memory(), threads)) {}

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
    if (!is_done() && shared.has_unclaimed()) {
      lock.unlock();
      Shared::Taker taker(shared, &stop_);
      Interleave(taker);
      lock = shared.Lock();
    } else if (!is_done()) {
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
  shared.clearing = true;
  for (const Shared::Slot& slot : shared.slots) {
    shared.finished.wait(lock, [&] { return slot.done.load(); });
  }
  shared.clearing = false;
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
  if (threads <= 1 || count <= 1) return InterleaveFor(context.memory(), stop, count, body);
  TaskQueue queue(context, stop, threads);
  for (size_t i = 0; i < count; ++i) queue.Push([&body, i] { body(i); });
  while (queue.size() != 0) queue.AwaitOldest();
}

}  // namespace wimble
