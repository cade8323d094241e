#include "scan/scanner.h"

#include "scan/explain.h"
#include "scan/scan_stream.h"
#include "scan/take.h"

namespace wimble {

Scanner::Scanner(std::shared_ptr<Context> context, std::shared_ptr<const Source> source,
                 ScanOptions options)
    : Scanner(std::move(context), FragmentsOf(std::move(source)), std::move(options)) {}

Scanner::Scanner(std::shared_ptr<Context> context, std::unique_ptr<FragmentSet> fragments,
                 ScanOptions options)
    : plan_(std::make_shared<ScanPlan>(std::move(context), std::move(fragments),
                                       std::move(options))) {}

const Schema& Scanner::schema() const { return plan_->projection().schema(); }

std::unique_ptr<BatchReader> Scanner::Read(const RunOptions& run) const {
  return std::make_unique<ScanStream>(plan_, run, ScanStream::Yield::kRowsToPass);
}

std::vector<Array> Scanner::ReadAll(const RunOptions& run) const {
  std::vector<Array> batches;
  ScanStream stream(plan_, run, ScanStream::Yield::kRowsToKeep);
  while (std::optional<Array> batch = stream.Next())
    LeaveBudget(batches.emplace_back(*std::move(batch)));
  return batches;
}

uint64_t Scanner::Count(const RunOptions& run) const {
  if (!plan_->is_selective()) {
    const uint64_t rows = plan_->RangeOf(run).size();
    const ScanOptions& options = plan_->options();
    return std::min(rows - std::min(rows, options.offset), options.limit.value_or(rows));
  }
  uint64_t count = 0;
  ScanStream stream(plan_, run, ScanStream::Yield::kCounts);
  while (const std::optional<Array> batch = stream.Next()) count += batch->length;
  return count;
}

std::vector<Array> Scanner::Take(std::span<const uint64_t> positions, const RunOptions& run) const {
  return TakeRows(*plan_, positions, run);
}

Array Scanner::ReadRows(size_t fragment, const Rows& rows) const {
  const FragmentPlanPtr planned = plan_->fragment(fragment);
  const FragmentRows part{planned.get(), rows};
  ReadSet reads(plan_->context().memory(), Reuse::kSoon);
  return plan_->ReadBatch({&part, 1}, reads, [] {});
}

std::vector<RowRange> Scanner::Splits(const RunOptions& run) const {
  constexpr size_t kMostSplits = size_t{1} << 25;
  const RowRange range = plan_->RangeOf(run);
  std::vector<RowRange> splits;
  for (size_t i = plan_->FragmentAt(range.begin);
       i < plan_->fragment_count() && plan_->fragment_rows(i).begin < range.end; ++i) {
    if (run.stop) run.stop->Poll();
    const bool is_whole = plan_->IsSmall(i) || plan_->NextFragment(i, plan_->fragment_rows(i)) != i;
    const FragmentPlanPtr fragment = is_whole ? nullptr : plan_->fragment(i);
    Splitter splitter = is_whole ? Splitter::ByCount(plan_->RowsWithin(i, range), UINT64_MAX)
                                 : plan_->SplitterOf(*fragment, range);
    while (const auto split = splitter.Next()) {
      if (splits.size() == kMostSplits)
        throw LimitError("there are more than {} splits", kMostSplits);
      splits.push_back(Rows(*split).Plus(plan_->fragment_rows(i).begin).bounds());
    }
  }
  return splits;
}

std::string Scanner::Explain(const RunOptions& run) const {
  return ExplainScan(*plan_, run, nullptr);
}

std::string Scanner::Analyze(const RunOptions& run) const {
  ScanCounts counts(plan_->filter() == nullptr ? 0 : plan_->filter()->term_count());
  for (ScanStream stream(plan_, run, ScanStream::Yield::kRowsToKeep, &counts); stream.Next();) {
  }
  return ExplainScan(*plan_, run, &counts);
}

}  // namespace wimble
