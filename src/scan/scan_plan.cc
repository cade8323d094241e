#include "scan/scan_plan.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint64_t kSmallFragmentRows = 8192;
constexpr size_t kCachedFragments = 1024;
constexpr size_t kKeptFragments = 16;
// An open fragment holds the ends of its files, so only one is allowed for so much of the budget.
constexpr uint64_t kBudgetPerFragment = uint64_t{4} << 20;

RowRange Overlap(RowRange a, RowRange b) {
  const uint64_t begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}

}  // namespace

ScanPlan::ScanPlan(std::shared_ptr<Context> context, std::unique_ptr<FragmentSet> fragments,
                   ScanOptions options)
    : context_(std::move(context)),
      fragments_(std::move(fragments)),
      options_(std::move(options)),
      starts_(fragments_->starts()),
      traits_(fragments_->traits()),
      kept_(opens_files() ? std::min({kKeptFragments, affordable_fragments(), fragment_count()})
                          : fragment_count()) {
  if (options_.batch_size == 0) throw InvalidArgumentError("batch_size must be above 0");
  if (options_.split_rows == 0) throw InvalidArgumentError("a split must have at least one row");
  if (options_.row_range) Checked(*options_.row_range);

  Memory& memory = context_->memory();
  const Schema& schema = fragments_->schema();
  InputList inputs(schema);
  projection_ = std::make_unique<Projection>(options_, schema, inputs, memory);
  if (options_.filter) {
    Condition condition = Lower(*options_.filter, schema, memory);
    fragments_->NoteFilter(condition);
    filter_ =
        std::make_unique<Filter>(std::move(condition), inputs, options_.use_shortcuts, traits());
  }
  inputs_ = inputs.Finish();
  fragments_->Project(inputs_);
}

size_t ScanPlan::affordable_fragments() const {
  return context_->memory().limit() / kBudgetPerFragment + 1;
}

size_t ScanPlan::FragmentAt(uint64_t row) const {
  return std::upper_bound(starts_.begin(), starts_.end(), row) - starts_.begin() - 1;
}

std::optional<size_t> ScanPlan::NextFragment(size_t index, RowRange range) const {
  for (; !range.empty() && index < fragment_count() && starts_[index] < range.end; ++index) {
    if (!fragment_rows(index).empty() && !fragments_->RulesOut(index)) return index;
  }
  return std::nullopt;
}

bool ScanPlan::IsSmall(size_t index) const {
  return opens_files() && !options_.split_rows && fragment_rows(index).size() <= kSmallFragmentRows;
}

FragmentPlanPtr ScanPlan::fragment(size_t index) const {
  return fragment(index, fragment_count() <= kCachedFragments ? Reuse::kLater : Reuse::kSoon);
}

FragmentPlanPtr ScanPlan::fragment(size_t index, Reuse reuse) const {
  FragmentPlanPtr& kept = kept_[index % kept_.size()];
  if (const std::lock_guard guard(mutex_); kept && kept->index == index) return kept;
  FragmentPlanPtr planned = PlanFragment(index, reuse);
  FragmentPlanPtr replaced;  // Outlives the lock, since closing a file takes others.
  const std::lock_guard guard(mutex_);
  replaced = std::exchange(kept, planned);
  return planned;
}

FragmentPlanPtr ScanPlan::PlanFragment(size_t index, Reuse reuse) const {
  OpenedFragment opened = fragments_->Open(index, reuse);
  const Fragment& fragment = *opened.fragment;
  auto plan = std::make_shared<FragmentPlan>(FragmentPlan{
      index, starts_[index], std::move(opened), {fragment, fragments_->schema(), inputs_}});
  for (size_t i = 0; i < inputs_.size() && !IsSmall(index); ++i)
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
  return run.on_caller_only || traits().caller_thread_only ? 1 : context_->threads();
}

RowRange ScanPlan::RowsWithin(size_t fragment, RowRange range) const {
  return Rows(Overlap(range, fragment_rows(fragment))).Minus(starts_[fragment]).bounds();
}

Splitter ScanPlan::SplitterOf(const FragmentPlan& fragment, RowRange range) const {
  const RowRange own = RowsWithin(fragment.index, range);
  if (options_.split_rows) return Splitter::ByCount(own, *options_.split_rows);
  return Splitter::ByLayout(own, fragment.boundaries);
}

Array ScanPlan::ReadBatch(std::span<const FragmentRows> parts, ReadSet& reads,
                          FunctionRef<void()> check_stop) const {
  uint64_t length = 0;
  for (const auto& [fragment, rows] : parts) {
    fragment->inputs.Fetch(projection_->inputs(), rows, reads);
    length += rows.size();
  }
  std::vector<Array> values;
  values.reserve(projection_->inputs().size());
  for (const size_t input : projection_->inputs()) {
    check_stop();
    if (parts.size() == 1) {
      values.push_back(parts[0].fragment->inputs.Read(input, parts[0].rows, reads));
      continue;
    }
    const auto builder = MakeBuilder(inputs_[input].type, reads.memory());
    builder->Reserve(length);
    for (const auto& [fragment, rows] : parts) fragment->inputs.Read(input, rows, reads, *builder);
    values.push_back(builder->Finish());
  }
  return projection_->Assemble(values, length, parts[0].fragment->opened.categories, reads.memory(),
                               check_stop);
}

}  // namespace wimble
