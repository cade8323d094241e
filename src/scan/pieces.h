// Finds the rows that are worth a task, in order.
#pragma once

#include <optional>

#include "base/task_queue.h"
#include "scan/scan_plan.h"

namespace wimble {

// What statistics and memory leave of a split, or else of a run of small fragments.
struct Piece {
  FragmentPlanPtr fragment;  // Null for small fragments.
  RowRange rows;             // Counted across all the fragments.
};

// Belongs to the consumer's thread. Borrows the plan and the token.
class PieceFinder {
 public:
  PieceFinder(const ScanPlan& plan, RowRange range, const StopToken& stop, size_t threads);

  // Other threads meanwhile plan up to `ahead` fragments. If it throws, it may be called again.
  std::optional<Piece> Next(size_t ahead);
  // Drops what has been planned ahead.
  void Clear();

 private:
  std::optional<Piece> NextInFragment();
  Piece GatherSmall();
  FragmentPlanPtr PlanNext(size_t ahead);

  const ScanPlan& plan_;
  RowRange range_;
  const StopToken& stop_;
  size_t threads_;

  std::optional<size_t> next_;  // The fragment after the current one.
  FragmentPlanPtr fragment_;
  std::optional<Splitter> splitter_;
  RowRange split_;  // What remains of the current one.

  // The large fragments from next_ up to planned_end_.
  std::optional<OrderedResults<FragmentPlanPtr>> planned_;
  size_t planned_end_ = 0;
};

}  // namespace wimble
