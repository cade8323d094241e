#include "base/interleave.h"

#include <gtest/gtest.h>

#include "base/task_queue.h"

namespace wimble {
namespace {

void PumpNothing(bool /*may_sleep*/) noexcept {}

template <class Condition>
void WaitUntil(const Condition& condition) {
  while (!condition()) {
    TakeTurn(PumpNothing);
    CheckWaitStop();
  }
}

TEST(Interleave, TasksThatWaitAllStartAtAnyThreadCount) {
  Context context;
  for (const size_t threads : {1, 2}) {
    std::atomic<size_t> started = 0;
    ParallelFor(context, StopToken(), threads, 4, [&](size_t /*outer*/) {
      ParallelFor(context, StopToken(), 1, 3, [&](size_t /*inner*/) {
        ++started;
        WaitUntil([&] { return started == 12; });
      });
    });
    EXPECT_EQ(started, 12);
  }
}

TEST(Interleave, ALoneTaskHasNoOthersAndStillStops) {
  Context context;
  const auto has_others = [&](size_t count) {
    bool found = false;
    InterleaveFor(context.memory(), StopToken(), count,
                  [&](size_t) { found = MayHaveOtherTasks(); });
    return found;
  };
  EXPECT_FALSE(has_others(1));
  EXPECT_TRUE(has_others(2));
  InterleaveFor(context.memory(), StopToken(), 2, [&](size_t) { EXPECT_TRUE(has_others(1)); });

  StopToken stop;
  const auto wait_for_ever = [&](size_t /*index*/) {
    stop.RequestStop();
    WaitUntil([] { return false; });
  };
  EXPECT_THROW(InterleaveFor(context.memory(), stop, 1, wait_for_ever), CancelledError);
}

TEST(Interleave, EachTaskKeepsItsOwnException) {
  Context context;
  size_t waiting = 0;
  try {
    ParallelFor(context, StopToken(), 1, 5, [&](size_t index) {
      try {
        throw CorruptError("task {}", index);
      } catch (...) {
        ++waiting;
        WaitUntil([&] { return waiting == 5; });
        if (index >= 2) throw;
      }
    });
    ADD_FAILURE();
  } catch (const CorruptError& error) {
    EXPECT_STREQ(error.what(), "task 2");
  }
}

TEST(Interleave, APollThatThrowsOnceEndsEveryWait) {
  Context context;
  for (const size_t threads : {1, 2}) {
    std::atomic<size_t> started = 0;
    bool thrown = false;
    const StopToken stop([&] {
      if (started == 8 && !std::exchange(thrown, true)) throw StorageError("interrupted");
    });
    const auto wait_for_ever = [&](size_t /*index*/) {
      ++started;
      WaitUntil([] { return false; });
    };
    EXPECT_THROW(ParallelFor(context, stop, threads, 8, wait_for_ever), StorageError);
  }
}

}  // namespace
}  // namespace wimble
