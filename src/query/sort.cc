// Rows gather until they fill a share of the budget, and are then sorted and spilled as a run. At
// the end the runs are merged. With a limit, rows that cannot make it are dropped as they come.

#include "query/sort.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "array/weight.h"
#include "base/task_queue.h"
#include "query/merge.h"

namespace wimble {
namespace {

// Keeps a run's text within 32-bit offsets, and its rows within 32-bit picks.
constexpr uint64_t kLargestRunCost = uint64_t{3} << 30;
// What sorting takes for a row, besides two copies of it and its keys.
constexpr uint64_t kSortRowCost = 28;
constexpr size_t kMostMergedRuns = 32;
constexpr uint64_t kLargestSortedBatch = uint64_t{2} << 20;
constexpr uint64_t kLeastTrimmedRows = 4096;

class Sorter final : public BatchReader {
 public:
  Sorter(std::shared_ptr<Context> context, std::unique_ptr<BatchReader> input, SortOptions options)
      : context_(std::move(context)),
        memory_(context_->memory()),
        schema_(input->schema()),
        type_(PlainType(schema_.type)),
        input_(std::move(input)),
        keys_(std::move(options.keys)),
        stop_(options.stop ? std::move(options.stop) : std::make_shared<StopToken>()),
        limit_(options.limit.value_or(UINT64_MAX)),
        // The input needs room too, and so does whatever takes the result.
        budget_(std::min(memory_.limit() / 4, kLargestRunCost)),
        order_(memory_) {
    for (const SortKey& key : keys_) SortKeys::CheckOrdered(type_->children.at(key.column));
  }

  const Schema& schema() const override { return schema_; }

  std::optional<Array> Next() override {
    if (error_) std::rethrow_exception(error_);
    try {
      if (input_ && limit_ != 0) Drain();
      return NextOfResult();
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }

 private:
  void Drain() {
    while (std::optional<Array> batch = input_->Next()) {
      stop_->Poll();
      Add(Convert(*batch, type_, memory_));
    }
    input_.reset();
    if (runs_.empty()) return SortHeld();
    SpillHeld();
    spill_->Seal();
    while (runs_.size() > kMostMergedRuns) MergeOnce();
    merger_.emplace(*spill_, runs_, keys_, memory_);
  }

  uint64_t CostOf(const Array& batch) const {
    uint64_t cost = 2 * WeightOf(batch) + (kSortRowCost + 8 * keys_.size()) * batch.length;
    for (const SortKey& key : keys_) {
      const Array& column = batch.children[key.column];
      if (!column.children.empty()) cost += 8 * WeightOf(column);
    }
    return cost;
  }

  void Add(Array batch) {
    if (cutoff_) batch = AheadOfCutoff(batch);
    if (batch.length == 0) return;
    const uint64_t cost = CostOf(batch);
    if (cost > budget_ / 2 && batch.length > 1) {
      // Copies, since a slice would keep all of its parent.
      const uint64_t step = CeilDiv(batch.length, CeilDiv(cost, budget_ / 4 + 1));
      for (uint64_t row = 0; row < batch.length; row += step) {
        Add(Select(batch, RowRange{row, std::min(batch.length, row + step)}, memory_));
      }
      return;
    }
    if (held_cost_ + cost > budget_) SpillHeld();
    held_rows_ += batch.length;
    held_cost_ += cost;
    held_.push_back(std::move(batch));
    if (held_rows_ / 2 >= limit_ && held_rows_ >= kLeastTrimmedRows) TrimHeld();
  }

  Array AheadOfCutoff(const Array& batch) const {
    const SortKeys keys(batch, keys_, memory_);
    Vec<uint32_t> picks(memory_);
    for (uint64_t row = 0; row < batch.length; ++row) {
      if (keys.Compare(row, *cutoff_, 0) < 0) picks.Push(row);
    }
    return picks.size() == batch.length ? batch : Take(batch, picks, memory_);
  }

  // Moves the held rows to sorted_, and sets order_ to those of them that are within the limit.
  void SortHeld() {
    sorted_ = {.type = type_, .length = held_rows_};
    sorted_.children.resize(type_->children.size());
    ForEachColumn(held_rows_, [&](size_t column) {
      std::vector<Array> parts;
      parts.reserve(held_.size());
      for (Array& batch : held_) parts.push_back(std::exchange(batch.children[column], {}));
      sorted_.children[column] = Concatenate(type_->children[column].type, parts, memory_);
    });
    held_.clear();
    held_rows_ = held_cost_ = returned_ = 0;
    order_ = SortKeys(sorted_, keys_, memory_).Order(*context_, *stop_);
    order_.Resize(std::min<uint64_t>(order_.size(), limit_));
    const uint64_t row_size = sorted_.size_bytes() / std::max<uint64_t>(sorted_.length, 1) + 8;
    batch_rows_ = std::min(budget_ / (4 * kMostMergedRuns), kLargestSortedBatch) / row_size + 1;
  }

  // The next rows of sorted_, which is let go with the last of them.
  std::optional<Array> NextSorted(uint64_t most_rows) {
    const uint64_t count = std::min(most_rows, order_.size() - returned_);
    if (count == 0) return std::nullopt;
    const std::span<const uint32_t> picks(order_.data() + returned_, count);
    Array batch{.type = type_, .length = count};
    batch.children.resize(sorted_.children.size());
    ForEachColumn(count, [&](size_t column) {
      batch.children[column] = Take(sorted_.children[column], picks, memory_);
    });
    returned_ += count;
    if (returned_ == order_.size()) {
      sorted_ = {};
      order_ = Vec<uint32_t>(memory_);
      returned_ = 0;
    }
    return batch;
  }

  void ForEachColumn(uint64_t row_count, FunctionRef<void(size_t)> body) const {
    constexpr uint64_t kSharedRows = 8192;
    ParallelFor(*context_, *stop_, row_count < kSharedRows ? 1 : context_->threads(),
                type_->children.size(), body);
  }

  void TrimHeld() {
    SortHeld();
    Array best = NextSorted(limit_).value();
    cutoff_.emplace(Select(best, RowRange{best.length - 1, best.length}, memory_), keys_, memory_);
    held_rows_ = best.length;
    held_cost_ = CostOf(best);
    held_.push_back(std::move(best));
  }

  void SpillHeld() {
    if (held_.empty()) return;
    SortHeld();
    if (!spill_) spill_ = std::make_unique<SpillFile>(type_, memory_);
    const size_t first = spill_->batch_count();
    while (const std::optional<Array> batch = NextSorted(batch_rows_)) spill_->Append(*batch);
    runs_.push_back({first, spill_->batch_count()});
  }

  // Merges neighbouring runs into a new file.
  void MergeOnce() {
    auto merged = std::make_unique<SpillFile>(type_, memory_);
    std::vector<RowRange> runs;
    for (size_t first = 0; first < runs_.size(); first += kMostMergedRuns) {
      const size_t count = std::min(kMostMergedRuns, runs_.size() - first);
      RunMerger merger(*spill_, std::span(runs_).subspan(first, count), keys_, memory_);
      const size_t begin = merged->batch_count();
      while (const std::optional<Array> batch = merger.Next()) {
        stop_->Poll();
        merged->Append(*batch);
      }
      runs.push_back({begin, merged->batch_count()});
    }
    merged->Seal();
    spill_ = std::move(merged);
    runs_ = std::move(runs);
  }

  std::optional<Array> NextOfResult() {
    if (used_ == ready_.length) {
      stop_->Poll();
      std::optional<Array> batch;
      if (limit_ != 0) batch = merger_ ? merger_->Next() : NextSorted(batch_rows_);
      if (!batch) return std::nullopt;
      ready_ = Slice(*batch, 0, std::min(batch->length, limit_), memory_);
      used_ = 0;
      limit_ -= ready_.length;
    }
    // A dictionary's indices may be too narrow for all the values of a batch.
    for (uint64_t count = ready_.length - used_;; count /= 2) {
      try {
        Array batch = Convert(Slice(ready_, used_, count, memory_), schema_.type, memory_);
        used_ += count;
        return batch;
      } catch (const CapacityError&) {
        if (count == 1) throw;
      }
    }
  }

  std::shared_ptr<Context> context_;
  Memory& memory_;
  Schema schema_;
  TypePtr type_;
  std::unique_ptr<BatchReader> input_;  // Null once it is drained.
  std::vector<SortKey> keys_;
  std::shared_ptr<const StopToken> stop_;
  uint64_t limit_;  // Less the rows that have been returned.
  uint64_t budget_;
  std::exception_ptr error_;

  std::vector<Array> held_;
  uint64_t held_rows_ = 0;
  uint64_t held_cost_ = 0;
  std::optional<SortKeys> cutoff_;  // One row: enough others come no later than it.

  Array sorted_;
  Vec<uint32_t> order_;
  uint64_t returned_ = 0;
  uint64_t batch_rows_ = 1;

  std::unique_ptr<SpillFile> spill_;
  std::vector<RowRange> runs_;
  std::optional<RunMerger> merger_;

  Array ready_;
  uint64_t used_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> Sort(std::shared_ptr<Context> context,
                                  std::unique_ptr<BatchReader> input, SortOptions options) {
  return std::make_unique<Sorter>(std::move(context), std::move(input), std::move(options));
}

}  // namespace wimble
