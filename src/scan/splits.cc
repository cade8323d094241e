#include "scan/splits.h"

#include <algorithm>

namespace wimble {

Splitter Splitter::ByLayout(RowRange range, std::span<const uint64_t> boundaries) {
  return {range, boundaries};
}

Splitter Splitter::ByCount(RowRange range, uint64_t step) {
  Splitter splitter(range, {});
  splitter.span_end_ = range.end;
  splitter.step_ = step;
  return splitter;
}

std::optional<RowRange> Splitter::Next() {
  if (rest_.empty()) return std::nullopt;
  if (rest_.begin == span_end_) EnterSpan();
  const uint64_t begin = rest_.begin;
  rest_.begin += std::min(step_, span_end_ - begin);
  return RowRange{begin, rest_.begin};
}

void Splitter::SkipTo(uint64_t row) {
  if (row >= rest_.end) rest_.begin = rest_.end;
  if (row <= rest_.begin || rest_.empty()) return;
  if (row >= span_end_) {
    const auto after = std::upper_bound(boundaries_.begin(), boundaries_.end(), row);
    rest_.begin = after == boundaries_.begin() ? span_end_ : std::max(span_end_, *(after - 1));
    EnterSpan();
  }
  rest_.begin += (row - rest_.begin) / step_ * step_;
}

void Splitter::EnterSpan() {
  const auto next = std::upper_bound(boundaries_.begin(), boundaries_.end(), rest_.begin);
  span_end_ = next == boundaries_.end() ? rest_.end : std::min(*next, rest_.end);
  const uint64_t span = span_end_ - rest_.begin;
  step_ = CeilDiv(span, CeilDiv(span, kMaxSplitRows));
}

}  // namespace wimble
