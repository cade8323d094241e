// All that a Scanner works out once, whatever it then runs over.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/fork.h"
#include "scan/filter.h"
#include "scan/projection.h"
#include "scan/splits.h"

namespace wimble {

// The plan as it applies to one fragment. Its rows are the fragment's own, from 0.
struct FragmentPlan {
  OpenInputs inputs;
  std::vector<uint64_t> boundaries;  // Of all the inputs, sorted.
  std::vector<Verdict> verdicts;     // Empty if there is no filter.
  RowSet candidates;                 // The rows that statistics do not rule out.
  uint64_t statistics_bytes = 0;
};

// Thread-safe.
class ScanPlan {
 public:
  ScanPlan(std::shared_ptr<Context> context, std::shared_ptr<const Source> source,
           ScanOptions options);

  Context& context() const { return *context_; }
  const ScanOptions& options() const { return options_; }
  const Projection& projection() const { return *projection_; }
  const Filter* filter() const { return filter_.get(); }  // Null if there is none.
  std::span<const Input> inputs() const { return inputs_; }
  const AccessTraits& traits() const { return traits_; }  // Each is set if any fragment's is.

  size_t fragment_count() const { return source_->fragments.size(); }
  RowRange fragment_rows(size_t index) const { return {starts_[index], starts_[index + 1]}; }
  // The fragment that holds `row`, or fragment_count() past the end.
  size_t FragmentAt(uint64_t row) const;
  // Made on first use.
  const FragmentPlan& fragment(size_t index) const;

  // The rows that a run covers, before its filter.
  RowRange RangeOf(const RunOptions& run) const;
  size_t ThreadsOf(const RunOptions& run) const;
  // Splits the part of `range` that lies in one fragment, in that fragment's own rows.
  Splitter SplitterOf(size_t fragment, RowRange range) const;

 private:
  RowRange Checked(RowRange range) const;
  std::unique_ptr<const FragmentPlan> PlanFragment(size_t index) const;

  std::shared_ptr<Context> context_;
  std::shared_ptr<const Source> source_;
  ScanOptions options_;
  std::vector<uint64_t> starts_{0};
  AccessTraits traits_;
  std::unique_ptr<const Projection> projection_;
  std::unique_ptr<const Filter> filter_;
  std::vector<Input> inputs_;

  mutable ForkSafeMutex mutex_;
  mutable std::vector<std::unique_ptr<const FragmentPlan>> fragments_;
};

}  // namespace wimble
