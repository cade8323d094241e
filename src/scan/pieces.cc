#include "scan/pieces.h"

#include <algorithm>

namespace wimble {
namespace {

// Small fragments share a task, and a batch, up to either of these.
constexpr size_t kSharingFragments = 32;
constexpr uint64_t kSharedRows = 32768;

}  // namespace

PieceFinder::PieceFinder(const ScanPlan& plan, RowRange range, const StopToken& stop,
                         size_t threads)
    : plan_(plan),
      range_(range),
      stop_(stop),
      threads_(threads),
      next_(plan.NextFragment(plan.FragmentAt(range.begin), range)) {}

std::optional<Piece> PieceFinder::Next(size_t ahead) {
  while (true) {
    if (std::optional<Piece> piece = NextInFragment()) return piece;
    if (!next_) return std::nullopt;
    if (plan_.IsSmall(*next_)) return GatherSmall();
    fragment_ = PlanNext(ahead);
    splitter_ = plan_.SplitterOf(*fragment_, range_);
    split_ = {};
    next_ = plan_.NextFragment(*next_ + 1, range_);
  }
}

void PieceFinder::Clear() {
  if (planned_) planned_->Clear();
}

std::optional<Piece> PieceFinder::NextInFragment() {
  while (fragment_) {
    const RowRange next = fragment_->candidates.FirstWithin({split_.begin, UINT64_MAX});
    if (next.begin < split_.end) {
      split_.begin = std::min(next.end, split_.end);
      const RowRange rows{next.begin, split_.begin};
      if (fragment_->opened.starting_rows.CountWithin(rows) == 0) continue;
      return Piece{fragment_, Rows(rows).Plus(fragment_->start).bounds()};
    }
    splitter_->SkipTo(next.begin);
    if (const auto split = splitter_->Next()) {
      split_ = *split;
    } else {
      fragment_.reset();
    }
  }
  return std::nullopt;
}

Piece PieceFinder::GatherSmall() {
  // From afar each is a wait of its own, so each gets a thread.
  const size_t most =
      plan_.traits().remote ? 1 : std::min(kSharingFragments, plan_.affordable_fragments());
  RowRange rows = plan_.fragment_rows(next_.value());
  uint64_t row_count = 0;
  for (size_t count = 0; count < most && row_count < kSharedRows && next_ && plan_.IsSmall(*next_);
       ++count) {
    rows.end = plan_.fragment_rows(*next_).end;
    row_count += plan_.fragment_rows(*next_).size();
    next_ = plan_.NextFragment(*next_ + 1, range_);
  }
  return {nullptr, {std::max(rows.begin, range_.begin), std::min(rows.end, range_.end)}};
}

FragmentPlanPtr PieceFinder::PlanNext(size_t ahead) {
  const size_t wanted = next_.value();
  ahead = std::min(ahead, plan_.affordable_fragments());
  if (!planned_ || planned_->empty()) {
    stop_.Poll();
    const bool is_alone =
        !plan_.opens_files() || ahead == 1 || !plan_.NextFragment(wanted + 1, range_);
    if (is_alone) return plan_.fragment(wanted);
    if (!planned_) planned_.emplace(plan_.context(), stop_, threads_);
    planned_end_ = wanted;
  }
  while (planned_->size() < ahead) {
    const std::optional<size_t> index = plan_.NextFragment(planned_end_, range_);
    if (!index || plan_.IsSmall(*index)) break;
    planned_->Push([this, index = *index] { return plan_.fragment(index); });
    planned_end_ = *index + 1;
  }
  try {
    return planned_->Pop();
  } catch (const LimitError&) {
    return plan_.fragment(wanted);  // The others have been dropped, which may have made room.
  }
}

}  // namespace wimble
