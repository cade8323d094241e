#include "base/task_queue.h"

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <thread>
#include <vector>

namespace wimble {
namespace {

// Keeps what it is given, and runs none of it.
struct StalledExecutor final : Executor {
  void Submit(std::function<void()> task) override { tasks.push_back(std::move(task)); }
  std::vector<std::function<void()>> tasks;
};

void AwaitFlag(const std::atomic<bool>& flag) {
  while (!flag) std::this_thread::yield();
}

class TaskQueueTest : public testing::Test {
 protected:
  TaskQueueTest() { context_.set_threads(4); }

  Context context_;
  StopToken stop_;
};

TEST_F(TaskQueueTest, ResultsComeInOrderFromAtMostSoManyThreads) {
  for (const int threads : {1, 2, 4}) {
    std::atomic<int> running = 0;
    OrderedResults<int> results(context_, stop_, threads);
    int next = 0;
    for (int i = 0; i < 300; ++i) {
      results.Push([&, i] {
        EXPECT_LE(++running, threads);
        if (i % 7 == 0) std::this_thread::sleep_for(std::chrono::microseconds(100));
        --running;
        return i;
      });
      if (results.size() == 8) {
        ASSERT_EQ(results.Pop(), next++);
      }
    }
    while (!results.empty()) ASSERT_EQ(results.Pop(), next++);
    EXPECT_EQ(next, 300);
  }
}

TEST_F(TaskQueueTest, TheLowestFailureWins) {
  for (const size_t threads : {1, 4}) {
    try {
      ParallelFor(context_, stop_, threads, 100, [](size_t i) {
        if (i == 10) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        if (i >= 10) throw CorruptError("task {}", i);
      });
      ADD_FAILURE();
    } catch (const CorruptError& error) {
      EXPECT_STREQ(error.what(), "task 10");
    }
  }
}

TEST_F(TaskQueueTest, NeedsNoWorkerAndOutlivesNone) {
  const auto executor = std::make_shared<StalledExecutor>();
  Context context(executor);
  size_t sum = 0;
  ParallelFor(context, stop_, 1, 10, [&](size_t i) { sum += i; });
  EXPECT_TRUE(executor->tasks.empty());
  ParallelFor(context, stop_, 4, 10, [&](size_t i) { sum += i; });
  TaskQueue(context, stop_, 4).Push([&] { ++sum; });
  for (const auto& late : executor->tasks) late();
  EXPECT_EQ(sum, 90);
}

TEST_F(TaskQueueTest, AStopReachesAWaiterAndClearingAwaitsRunningTasks) {
  std::atomic<bool> started = false;
  std::atomic<bool> may_end = false;
  std::atomic<bool> ended = false;
  int polls = 0;
  const StopToken stop([&] {
    if (++polls == 2) throw CancelledError("interrupted");
  });
  TaskQueue queue(context_, stop, 2);
  queue.Push([&] {
    started = true;
    AwaitFlag(may_end);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    ended = true;
  });
  AwaitFlag(started);
  EXPECT_THROW(queue.AwaitOldest(), CancelledError);
  EXPECT_EQ(queue.size(), 1);
  may_end = true;
  queue.Clear();
  EXPECT_TRUE(ended);
}

TEST_F(TaskQueueTest, AStopSkipsTheRemainingTasks) {
  Context context(std::make_shared<StalledExecutor>());
  int ran = 0;
  const auto body = [&](size_t) {
    if (++ran == 3) stop_.RequestStop();
  };
  EXPECT_THROW(ParallelFor(context, stop_, 2, 100, body), CancelledError);
  EXPECT_EQ(ran, 3);
}

TEST_F(TaskQueueTest, AForkedChildAbandonsOldQueuesAndStartsItsOwnWorkers) {
  std::atomic<bool> started = false;
  std::atomic<bool> may_end = false;
  TaskQueue old(context_, stop_, 2);
  old.Push([&] {
    started = true;
    AwaitFlag(may_end);
  });
  AwaitFlag(started);
  const pid_t child = fork();
  if (child == 0) {
    alarm(20);
    EXPECT_THROW(old.AwaitOldest(), InvalidArgumentError);
    old.Clear();
    TaskQueue fresh(context_, stop_, 2);
    fresh.Push([&] { may_end = !context_.memory().Allocate(1 << 20).empty(); });
    AwaitFlag(may_end);
    fresh.AwaitOldest();
    _exit(HasFailure() ? 1 : 0);
  }
  may_end = true;
  old.AwaitOldest();
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ContextTest, RefusesZeros) {
  Context context;
  EXPECT_THROW(context.set_threads(0), InvalidArgumentError);
  EXPECT_THROW(context.set_memory_limit(0), InvalidArgumentError);
}

}  // namespace
}  // namespace wimble
