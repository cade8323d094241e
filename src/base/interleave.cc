#include "base/interleave.h"

#include <cxxabi.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace wimble {
namespace {

constexpr size_t kMaxStrands = 128;
// As large as a thread's. Only the pages that are touched cost memory.
constexpr size_t kStrandStackSize = size_t{8} << 20;
constexpr size_t kStrandGuardSize = size_t{64} << 10;

// One call of Interleave, WithStop or WithoutStop.
struct TurnScope {
  Backlog* backlog;
  const StopToken* stop;
  TurnScope* outer;
  size_t running = 0;
  std::exception_ptr interruption;
};

// What a switch of stacks must keep besides registers.
struct StackState {
  ucontext_t registers{};
  TurnScope* scope = nullptr;
  // The C++ ABI's record of the exceptions that are being handled, which is the thread's.
  struct {
    void* caught;
    unsigned uncaught;
  } exceptions{};
  const void* bottom = nullptr;
  size_t size = 0;
};

struct Strand {
  Strand() = default;
  Strand(const Strand&) = delete;
  Strand& operator=(const Strand&) = delete;
  ~Strand() {
    if (stack != MAP_FAILED) munmap(stack, kStrandStackSize);
  }

  void* stack =
      mmap(nullptr, kStrandStackSize, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, /*fd=*/-1, /*offset=*/0);
  StackState state;
  bool finished = false;
};

// The strands of one thread. Its own stack deals out the turns whenever it waits.
struct Weave {
  StackState home;
  std::vector<std::unique_ptr<Strand>> strands;
  Strand* current = nullptr;
  Pump pump = nullptr;
};

thread_local TurnScope* current_scope = nullptr;
std::atomic<void (*)()> host_poll{nullptr};

Weave& ThisWeave() {
  thread_local const auto weave = std::make_unique<Weave>();
  return *weave;
}

void SwitchStacks(StackState& from, StackState& to, [[maybe_unused]] bool for_good = false) {
  from.scope = std::exchange(current_scope, to.scope);
  std::memcpy(&from.exceptions, abi::__cxa_get_globals(), sizeof from.exceptions);
  std::memcpy(abi::__cxa_get_globals(), &to.exceptions, sizeof to.exceptions);
#ifdef __SANITIZE_ADDRESS__
  void* frames = nullptr;
  __sanitizer_start_switch_fiber(for_good ? nullptr : &frames, to.bottom, to.size);
#endif
  swapcontext(&from.registers, &to.registers);
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(frames, nullptr, nullptr);
#endif
}

void RunStrand() {
  Weave& weave = ThisWeave();
#ifdef __SANITIZE_ADDRESS__
  __sanitizer_finish_switch_fiber(nullptr, &weave.home.bottom, &weave.home.size);
#endif
  current_scope->backlog->RunNext();
  --current_scope->running;
  weave.current->finished = true;
  SwitchStacks(weave.current->state, weave.home, /*for_good=*/true);
}

void Resume(Weave& weave, Strand& strand) {
  weave.current = &strand;
  SwitchStacks(weave.home, strand.state);
  weave.current = nullptr;
}

// Returns false if it is not the time, or the system has no stack to give.
bool StartStrand(Weave& weave, TurnScope& scope) {
  if (scope.backlog == nullptr || scope.interruption || weave.strands.size() == kMaxStrands ||
      !scope.backlog->ShouldStart(scope.running)) {
    return false;
  }
  auto strand = std::make_unique<Strand>();
  if (strand->stack == MAP_FAILED) return false;
  mprotect(strand->stack, kStrandGuardSize, PROT_NONE);
#ifdef __SANITIZE_ADDRESS__
  ASAN_UNPOISON_MEMORY_REGION(strand->stack, kStrandStackSize);
#endif
  StackState& state = strand->state;
  state.scope = &scope;
  state.bottom = strand->stack;
  state.size = kStrandStackSize;
  getcontext(&state.registers);
  state.registers.uc_stack = {.ss_sp = strand->stack, .ss_size = kStrandStackSize};
  makecontext(&state.registers, RunStrand, 0);
  Strand& started = *weave.strands.emplace_back(std::move(strand));
  ++scope.running;
  Resume(weave, started);
  return true;
}

// Returns whether any task began or ended.
bool DealTurns(Weave& weave) {
  for (const auto& strand : weave.strands) Resume(weave, *strand);
  const auto sweep = [&] {
    return std::erase_if(weave.strands, [](const auto& strand) { return strand->finished; }) != 0;
  };
  bool moved = sweep();
  const auto start_within = [&](TurnScope* scope) {
    for (; scope != nullptr; scope = scope->outer) {
      while (StartStrand(weave, *scope)) moved = true;
    }
  };
  start_within(current_scope);
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows.
  for (size_t i = 0; i < weave.strands.size(); ++i) start_within(weave.strands[i]->state.scope);
  sweep();
  return moved;
}

void CheckScope(TurnScope* scope) {
  if (scope == nullptr) {
    if (const auto poll = host_poll.load(std::memory_order_relaxed)) poll();
    return;
  }
  if (scope->backlog == nullptr && scope->stop == nullptr) return;
  if (scope->interruption) std::rethrow_exception(scope->interruption);
  try {
    if (scope->backlog != nullptr) scope->backlog->CheckStop();
    if (scope->stop != nullptr) scope->stop->Poll();
    CheckScope(scope->outer);
  } catch (...) {
    scope->interruption = std::current_exception();
    throw;
  }
}

class EnteredScope : public TurnScope {
 public:
  EnteredScope(Backlog* tasks, const StopToken* token) : TurnScope{tasks, token, current_scope} {
    current_scope = this;
  }
  EnteredScope(const EnteredScope&) = delete;
  EnteredScope& operator=(const EnteredScope&) = delete;
  ~EnteredScope() { current_scope = outer; }
};

class LoopBacklog final : public Backlog {
 public:
  LoopBacklog(const Memory& memory, const StopToken& stop, size_t count,
              FunctionRef<void(size_t)> body)
      : memory_(memory), stop_(stop), end_(count), body_(body) {}

  void Run() {
    while (next_ < end_) Interleave(*this);
    if (error_) std::rethrow_exception(error_);
  }

  bool ShouldStart(size_t running) override {
    return next_ < end_ && HasRoomBeside(running, memory_);
  }
  void RunNext() noexcept override {
    const size_t index = next_++;
    try {
      stop_.Poll();
      body_(index);
    } catch (...) {
      if (index >= end_) return;
      end_ = index;
      error_ = std::current_exception();
    }
  }
  void CheckStop() override { stop_.Poll(); }

 private:
  const Memory& memory_;
  const StopToken& stop_;
  size_t next_ = 0;
  size_t end_;  // Falls to the lowest index that has failed.
  FunctionRef<void(size_t)> body_;
  std::exception_ptr error_;
};

}  // namespace

bool HasRoomBeside(size_t running, const Memory& memory) {
  constexpr uint64_t kTaskAllowance = uint64_t{16} << 20;
  constexpr uint64_t kMostMemory = uint64_t{4} << 30;
  return memory.used() + running * kTaskAllowance < std::min(kMostMemory, memory.limit() / 4);
}

void InterleaveFor(const Memory& memory, const StopToken& stop, size_t count,
                   FunctionRef<void(size_t)> body) {
  if (count != 1) return LoopBacklog(memory, stop, count, body).Run();
  stop.Poll();
  EnteredScope scope(nullptr, &stop);
  body(0);
  if (scope.interruption) std::rethrow_exception(scope.interruption);
}

void Interleave(Backlog& backlog) {
  EnteredScope scope(&backlog, nullptr);
  ++scope.running;
  backlog.RunNext();
  --scope.running;
  // The strands borrow the scope, so nothing may unwind past it.
  [&]() noexcept {
    while (scope.running != 0) TakeTurn(ThisWeave().pump);
  }();
  if (scope.interruption) std::rethrow_exception(scope.interruption);
}

void WithStop(const StopToken& stop, FunctionRef<void()> action) {
  const EnteredScope scope(nullptr, &stop);
  action();
}

void WithoutStop(FunctionRef<void()> action) {
  const EnteredScope scope(nullptr, nullptr);
  action();
}

void SetHostPoll(void (*poll)()) { host_poll.store(poll, std::memory_order_relaxed); }

void TakeTurn(Pump pump) {
  Weave& weave = ThisWeave();
  weave.pump = pump;
  if (weave.current != nullptr) return SwitchStacks(weave.current->state, weave.home);
  weave.strands.reserve(kMaxStrands);
  pump(/*may_sleep=*/!DealTurns(weave));
}

bool MayHaveOtherTasks() {
  const TurnScope* scope = current_scope;
  while (scope != nullptr && scope->backlog == nullptr) scope = scope->outer;
  return scope != nullptr;
}

void YieldTurn() {
  if (MayHaveOtherTasks()) TakeTurn([](bool /*may_sleep*/) noexcept {});
}

void CheckWaitStop() { CheckScope(current_scope); }

}  // namespace wimble
