// All that a Scanner works out once, whatever it then runs over.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/fork.h"
#include "scan/filter.h"
#include "scan/fragment_set.h"
#include "scan/projection.h"
#include "scan/splits.h"

namespace wimble {

// The plan as it applies to one fragment. Its rows are the fragment's own, from 0.
struct FragmentPlan {
  size_t index;
  uint64_t start;  // The rows of the fragments ahead of it.
  OpenedFragment opened;
  OpenInputs inputs;
  std::vector<uint64_t> boundaries;  // Of all the inputs, sorted.
  std::vector<Verdict> verdicts;     // Empty if there is no filter.
  RowSet candidates;                 // The rows that statistics do not rule out.
  uint64_t statistics_bytes = 0;
};
using FragmentPlanPtr = std::shared_ptr<const FragmentPlan>;

struct FragmentRows {
  const FragmentPlan* fragment;
  Rows rows;
};

// Thread-safe.
class ScanPlan {
 public:
  ScanPlan(std::shared_ptr<Context> context, std::unique_ptr<FragmentSet> fragments,
           ScanOptions options);

  Context& context() const { return *context_; }
  const ScanOptions& options() const { return options_; }
  const Projection& projection() const { return *projection_; }
  const Filter* filter() const { return filter_.get(); }  // Null if there is none.
  std::span<const Input> inputs() const { return inputs_; }
  const AccessTraits& traits() const {
    return traits_.access;
  }  // Each is set if any fragment's is.
  bool opens_files() const { return traits_.opens_files; }
  // Whether a range may give fewer rows than it has.
  bool is_selective() const { return filter_ || traits_.has_starting_rows; }

  size_t fragment_count() const { return starts_.size() - 1; }
  // How many of them one task may hold open.
  size_t affordable_fragments() const;
  RowRange fragment_rows(size_t index) const { return {starts_[index], starts_[index + 1]}; }
  // The fragment that holds `row`, or fragment_count() past the end.
  size_t FragmentAt(uint64_t row) const;
  // The first fragment from `index` on that may have rows to give within `range`.
  std::optional<size_t> NextFragment(size_t index, RowRange range) const;
  // A small fragment is not split, and is planned by the task that reads it and its neighbours.
  bool IsSmall(size_t index) const;
  // Made on demand. The latest few are kept, or all if they hold no files open.
  FragmentPlanPtr fragment(size_t index, Reuse reuse) const;
  // The same for a scan. One of very many fragments does not fill the cache with their files.
  FragmentPlanPtr fragment(size_t index) const;

  // The rows that a run covers, before its filter.
  RowRange RangeOf(const RunOptions& run) const;
  size_t ThreadsOf(const RunOptions& run) const;
  // The part of `range` that lies in one fragment, in that fragment's own rows.
  RowRange RowsWithin(size_t fragment, RowRange range) const;
  // Splits that part. The splitter borrows from the fragment's plan.
  Splitter SplitterOf(const FragmentPlan& fragment, RowRange range) const;

  // One batch of the rows of all the parts, of which there is at least one.
  Array ReadBatch(std::span<const FragmentRows> parts, ReadSet& reads,
                  FunctionRef<void()> check_stop) const;

 private:
  RowRange Checked(RowRange range) const;
  FragmentPlanPtr PlanFragment(size_t index, Reuse reuse) const;

  std::shared_ptr<Context> context_;
  std::unique_ptr<FragmentSet> fragments_;
  ScanOptions options_;
  std::span<const uint64_t> starts_;
  FragmentSet::Traits traits_;
  std::unique_ptr<const Projection> projection_;
  std::unique_ptr<const Filter> filter_;
  std::vector<Input> inputs_;

  mutable ForkSafeMutex mutex_;
  mutable std::vector<FragmentPlanPtr> kept_;  // By index, modulo its size.
};

}  // namespace wimble
