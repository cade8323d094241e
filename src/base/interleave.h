// Keeps many requests in flight without more threads.
//
// The engine's code reads synchronously. When a task waits for the network or a disk, its thread
// starts the next task of the same backlog on a stack of its own, a strand, and takes turns among
// them. A task never leaves its thread, and where nothing waits, as in the page cache, no strand is
// ever made.
//
// So a task must hold no lock and no thread-local state while it calls a Store.
#pragma once

#include <cstddef>

#include "base/function_ref.h"
#include "base/memory.h"
#include "base/stop_token.h"

namespace wimble {

// Tasks that may start while others wait.
class Backlog {
 public:
  virtual ~Backlog() = default;

  // Whether to start a task beside the `running` ones that this thread has already.
  virtual bool ShouldStart(size_t running) = 0;
  // Runs the next task, if it is still there.
  virtual void RunNext() noexcept = 0;
  // Throws to end the waits of all the running tasks.
  virtual void CheckStop() = 0;
};

// Runs the backlog's next task, and as many more as its waits leave time for, all to their end.
// Then rethrows whatever ended those waits.
void Interleave(Backlog& backlog);

// Calls `body(i)` for each i below `count`, on this thread, so that their waits overlap. Rethrows
// the error of the lowest i that failed.
void InterleaveFor(const Memory& memory, const StopToken& stop, size_t count,
                   FunctionRef<void(size_t)> body);

// Whether the memory that another task may need is there.
bool HasRoomBeside(size_t running, const Memory& memory);

// Runs `action` so that `stop` ends its waits.
void WithStop(const StopToken& stop, FunctionRef<void()> action);

// Runs `action` so that nothing ends its waits.
void WithoutStop(FunctionRef<void()> action);

// Sets what every wait in the process polls besides, such as a host's signal handlers.
void SetHostPoll(void (*poll)());

// Advances this thread's requests. If `may_sleep`, until one ends or some milliseconds pass.
using Pump = void (*)(bool may_sleep) noexcept;

// One step of a wait: gives the thread's other tasks a turn, and pumps. Call it in a loop.
void TakeTurn(Pump pump);
// Whether the caller runs within a backlog. If not, no turn is worth giving.
bool MayHaveOtherTasks();
// Gives the thread's other tasks one turn, and waits for nothing.
void YieldTurn();
// Throws if the caller's wait should end.
void CheckWaitStop();

}  // namespace wimble
