#include "scan/scan_plan.h"

#include <algorithm>

namespace wimble {
namespace {

RowRange Overlap(RowRange a, RowRange b) {
  const uint64_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

}  // namespace

ScanPlan::ScanPlan(std::shared_ptr<Context> context, std::shared_ptr<const Source> source,
                   ScanOptions options)
    : context_(std::move(context)),
      source_(std::move(source)),
      options_(std::move(options)),
      fragments_(source_->fragments.size()) {
  for (const auto& fragment : source_->fragments) {
    starts_.push_back(CheckedAdd(starts_.back(), fragment->row_count()));
    traits_.remote |= fragment->traits().remote;
    traits_.caller_thread_only |= fragment->traits().caller_thread_only;
  }
  if (options_.batch_size == 0) throw InvalidArgumentError("batch_size must be above 0");
  if (options_.split_rows == 0) throw InvalidArgumentError("a split must have at least one row");
  if (options_.row_range) Checked(*options_.row_range);

  Memory& memory = context_->memory();
  InputList inputs(source_->schema);
  projection_ = std::make_unique<Projection>(options_, source_->schema, inputs, memory);
  if (options_.filter) {
    filter_ = std::make_unique<Filter>(Lower(*options_.filter, source_->schema, memory), inputs,
                                       options_.use_shortcuts);
  }
  inputs_ = inputs.Finish();
}

size_t ScanPlan::FragmentAt(uint64_t row) const {
  return std::upper_bound(starts_.begin(), starts_.end(), row) - starts_.begin() - 1;
}

const FragmentPlan& ScanPlan::fragment(size_t index) const {
  if (const std::lock_guard guard(mutex_); fragments_[index]) return *fragments_[index];
  auto planned = PlanFragment(index);
  const std::lock_guard guard(mutex_);
  if (!fragments_[index]) fragments_[index] = std::move(planned);
  return *fragments_[index];
}

std::unique_ptr<const FragmentPlan> ScanPlan::PlanFragment(size_t index) const {
  const Fragment& fragment = *source_->fragments[index];
  auto plan = std::make_unique<FragmentPlan>(FragmentPlan{{fragment, source_->schema, inputs_}});
  for (size_t i = 0; i < inputs_.size(); ++i)
    plan->inputs.column(i).AddBoundaries(plan->boundaries);
  std::vector<uint64_t>& rows = plan->boundaries;
  std::sort(rows.begin(), rows.end());
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());

  plan->candidates = RowSet({0, fragment.row_count()});
  if (filter_) {
    ReadSet reads(context_->memory(), Reuse::kLater);
    plan->verdicts = filter_->Judge(plan->inputs, options_.use_zones, reads);
    plan->candidates = plan->verdicts[0].some;
    plan->statistics_bytes = reads.bytes_read();
  }
  return plan;
}

RowRange ScanPlan::Checked(RowRange range) const {
  if (range.begin > range.end || range.end > starts_.back()) {
    throw InvalidArgumentError("row_range ({}, {}) is not a range within the {} rows", range.begin,
                               range.end, starts_.back());
  }
  return range;
}

RowRange ScanPlan::RangeOf(const RunOptions& run) const {
  const RowRange own = options_.row_range.value_or(RowRange{0, starts_.back()});
  return run.row_range ? Overlap(own, Checked(*run.row_range)) : own;
}

size_t ScanPlan::ThreadsOf(const RunOptions& run) const {
  return run.on_caller_only || traits_.caller_thread_only ? 1 : context_->threads();
}

Splitter ScanPlan::SplitterOf(size_t fragment, RowRange range) const {
  const RowRange own =
      Rows(Overlap(range, fragment_rows(fragment))).Minus(starts_[fragment]).bounds();
  if (options_.split_rows) return Splitter::ByCount(own, *options_.split_rows);
  return Splitter::ByLayout(own, this->fragment(fragment).boundaries);
}

}  // namespace wimble
