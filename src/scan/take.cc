// A take reads each distinct row once, in order, and then puts the rows in the order asked for.

#include "scan/take.h"

#include <algorithm>
#include <limits>

#include "base/task_queue.h"
#include "base/word_sort.h"

namespace wimble {
namespace {

// Fewer values than this are read sooner than another thread can be woken. A lower bound would
// halve the pace of loaders that take single rows on every core.
constexpr uint64_t kInlineValues = 128;
// Likewise fewer fragments than this, even if they have yet to be opened.
constexpr size_t kInlineFragments = 16;
constexpr uint64_t kMinPartRows = 32;
// Bounds the time between two looks at the stop token.
constexpr uint64_t kMaxPartRows = uint64_t{1} << 16;
constexpr uint64_t kMaxOffset = std::numeric_limits<uint32_t>::max();

class Taker {
 public:
  Taker(const ScanPlan& plan, std::span<const uint64_t> positions, const RunOptions& run)
      : plan_(plan),
        memory_(plan.context().memory()),
        stop_(run.stop ? *run.stop : never_stopped_),
        inputs_(plan.projection().inputs()),
        length_(positions.size()),
        threads_(positions.size() * inputs_.size() < kInlineValues ? 1 : plan.ThreadsOf(run)),
        offsets_(memory_),
        picks_(memory_) {
    if (std::adjacent_find(positions.begin(), positions.end(), std::greater_equal()) ==
        positions.end()) {
      CutIntoParts(positions);
    } else {
      CutIntoParts(SortDistinct(positions));
    }
    if (plan.opens_files() && (plan.traits().remote || indices_.size() > kInlineFragments)) {
      threads_ = plan.ThreadsOf(run);
    }
    fragments_.resize(indices_.size());
    ParallelFor(plan.context(), stop_, plan.opens_files() ? threads_ : 1, indices_.size(),
                [&](size_t i) { fragments_[i] = plan.fragment(indices_[i], Reuse::kLater); });
  }

  Array Run() const {
    // From afar, a task fetches all its columns together. Nearby, a task for each balances better.
    const size_t group =
        threads_ == 1 || plan_.traits().remote ? std::max<size_t>(inputs_.size(), 1) : 1;
    const size_t groups = CeilDiv(inputs_.size(), group);
    std::vector<Array> pieces(inputs_.size() * parts_.size());  // By input, then by part.
    ParallelFor(plan_.context(), stop_, threads_, groups * parts_.size(), [&](size_t task) {
      const size_t part = task % parts_.size();
      const std::span own = inputs_.subspan(task / parts_.size() * group, group);
      const OpenInputs& fragment = fragments_[parts_[part].fragment]->inputs;
      const Rows rows(parts_[part].base,
                      std::span(offsets_).subspan(parts_[part].first, parts_[part].count));
      ReadSet reads(memory_, Reuse::kLater);
      fragment.Fetch(own, rows, reads);
      for (const size_t input : own)
        pieces[input * parts_.size() + part] = fragment.Read(input, rows, reads);
    });
    if (parts_.size() == 1 && picks_.empty()) return Assemble(pieces);

    std::vector<Array> values(inputs_.size());
    ParallelFor(plan_.context(), stop_, threads_, values.size(), [&](size_t input) {
      const std::span own = std::span(pieces).subspan(input * parts_.size(), parts_.size());
      values[input] = Concatenate(plan_.inputs()[input].type, own, memory_);
      std::fill(own.begin(), own.end(), Array());
      if (!picks_.empty()) values[input] = Take(values[input], picks_, memory_);
    });
    return Assemble(values);
  }

 private:
  // Rows of one fragment: `base` plus each of `count` of offsets_, from `first`.
  struct Part {
    size_t fragment;  // Among fragments_.
    uint64_t base;
    size_t first;
    size_t count;
  };

  Array Assemble(std::span<const Array> values) const {
    const std::map<size_t, TypePtr> none;
    return plan_.projection().Assemble(values, length_,
                                       fragments_.empty() ? none : fragments_[0]->opened.categories,
                                       memory_, [&] { stop_.Poll(); });
  }

  // Returns the distinct positions, and sets picks_ to lead from them back to `positions`.
  Vec<uint64_t> SortDistinct(std::span<const uint64_t> positions) {
    if (positions.size() > kMaxOffset) throw CapacityError("too many rows for one batch");
    const size_t count = positions.size();
    Vec<RowWord> both(memory_, 2 * count);
    const std::span sorted = std::span(both).first(count);
    for (size_t i = 0; i < count; ++i) sorted[i] = {positions[i], static_cast<uint32_t>(i)};
    SortByWords(sorted, std::span(both).last(count), plan_.context(), stop_, threads_);
    Vec<uint64_t> distinct(memory_);
    distinct.Reserve(count);
    picks_.Resize(count);
    for (size_t i = 0; i < count; ++i) {
      if ((i + 1) % kMaxPartRows == 0) stop_.Poll();
      const uint64_t position = sorted[i].word;
      if (distinct.empty() || distinct.back() != position) distinct.Push(position);
      picks_[sorted[i].row] = distinct.size() - 1;
    }
    return distinct;
  }

  void CutIntoParts(std::span<const uint64_t> rows) {
    const uint64_t wanted =
        threads_ == 1 ? 1 : CeilDiv(16 * threads_, std::max<size_t>(inputs_.size(), 1));
    const uint64_t most_rows = std::clamp(CeilDiv(rows.size(), wanted), kMinPartRows, kMaxPartRows);
    offsets_.Resize(rows.size());
    for (size_t i = 0; i < rows.size();) {
      const size_t fragment = plan_.FragmentAt(rows[i]);
      const RowRange own = plan_.fragment_rows(fragment);
      const uint64_t base = rows[i];
      const uint64_t end = base + std::min(own.end - base, kMaxOffset);
      const size_t first = i;
      for (; i < rows.size() && i - first < most_rows && rows[i] < end; ++i)
        offsets_[i] = rows[i] - base;
      if (indices_.empty() || indices_.back() != fragment) indices_.push_back(fragment);
      parts_.push_back({indices_.size() - 1, base - own.begin, first, i - first});
    }
  }

  const StopToken never_stopped_;
  const ScanPlan& plan_;
  Memory& memory_;
  const StopToken& stop_;
  std::span<const size_t> inputs_;
  uint64_t length_;
  size_t threads_;
  Vec<uint32_t> offsets_;
  Vec<uint32_t> picks_;  // Empty if the rows were asked for in order, once each.
  std::vector<Part> parts_;
  std::vector<size_t> indices_;  // Of the fragments that have a part.
  std::vector<FragmentPlanPtr> fragments_;
};

// Rows that do not fit the budget, or one array, are taken in halves.
void TakeInto(const ScanPlan& plan, std::span<const uint64_t> positions, const RunOptions& run,
              std::vector<Array>& batches) {
  try {
    LeaveBudget(batches.emplace_back(Taker(plan, positions, run).Run()));
    return;
  } catch (const LimitError&) {
    if (positions.size() <= 1) throw;
  }
  TakeInto(plan, positions.first(positions.size() / 2), run, batches);
  TakeInto(plan, positions.subspan(positions.size() / 2), run, batches);
}

}  // namespace

std::vector<Array> TakeRows(const ScanPlan& plan, std::span<const uint64_t> positions,
                            const RunOptions& run) {
  const ScanOptions& options = plan.options();
  if (options.filter || options.row_range || run.row_range || options.limit ||
      options.offset != 0) {
    throw InvalidArgumentError("a take cannot have a filter, a row range, an offset or a limit");
  }
  const uint64_t row_count = plan.RangeOf(run).end;
  for (const uint64_t position : positions) {
    if (position >= row_count) {
      throw InvalidArgumentError("row {} is out of range: there are {} rows", position, row_count);
    }
  }
  std::vector<Array> batches;
  TakeInto(plan, positions, run, batches);
  return batches;
}

}  // namespace wimble
