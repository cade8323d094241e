#include "table/ids/row_id_sequence.h"

#include "base/protobuf.h"
#include "table/ids/stored_segments.h"

namespace wimble::table {

RowIdSequence RowIdSequence::Parse(const Buffer& message) {
  SegmentBuilder builder;
  for (const Bytes segment : Message(message.bytes()).Blobs(1)) ParseSegment(segment, builder);
  return From(builder);
}

RowIdSequence RowIdSequence::OfRange(RowRange ids) {
  SegmentBuilder builder;
  builder.Add(ids);
  return From(builder);
}

RowIdSequence RowIdSequence::Of(std::span<const uint64_t> ids) {
  SegmentBuilder builder;
  for (size_t at = 0; at < ids.size();) {
    RowRange run{ids[at], ids[at]};
    for (; at < ids.size() && ids[at] == run.end; ++at) run.end = CheckedAdd(run.end, 1);
    builder.Add(run);
  }
  return From(builder);
}

RowIdSequence RowIdSequence::From(SegmentBuilder& builder) {
  RowIdSequence sequence;
  for (IdSegmentPtr& segment : builder.Finish()) sequence.Push(std::move(segment));
  return sequence;
}

std::string RowIdSequence::Serialize() const {
  std::vector<RowRange> runs;
  VisitRuns({0, size()}, [&](RowRange run) {
    if (runs.empty() || runs.back().end != run.begin) runs.push_back(run);
    runs.back().end = run.end;
  });
  MessageWriter out;
  SerializeSegments(runs, [&](std::string_view segment) { out.Blob(1, segment); });
  return out.Finish();
}

uint64_t RowIdSequence::size_bytes() const {
  uint64_t total = sizeof *this;
  for (const IdSegmentPtr& segment : segments_) total += sizeof segment + 8 + segment->size_bytes();
  return total;
}

size_t RowIdSequence::SegmentAt(uint64_t row) const {
  assert(row < size());
  return std::ranges::upper_bound(ends_, row) - ends_.begin();
}

RowRange RowIdSequence::RowsOf(size_t segment) const {
  return {segment == 0 ? 0 : ends_[segment - 1], ends_[segment]};
}

void RowIdSequence::Read(const Rows& rows, uint64_t* ids) const {
  for (Rows rest = rows; !rest.empty();) {
    const size_t segment = SegmentAt(rest[0]);
    const Rows within = rest.PopBelow(ends_[segment]);
    segments_[segment]->Read(within.Minus(RowsOf(segment).begin), ids);
    ids += within.size();
  }
}

void RowIdSequence::VisitRuns(RowRange rows, FunctionRef<void(RowRange)> visit) const {
  while (!rows.empty()) {
    const size_t segment = SegmentAt(rows.begin);
    const RowRange all = RowsOf(segment);
    const uint64_t end = std::min(rows.end, all.end);
    segments_[segment]->VisitRuns({rows.begin - all.begin, end - all.begin}, visit);
    rows.begin = end;
  }
}

void RowIdSequence::Push(IdSegmentPtr segment) {
  ends_.push_back(CheckedAdd(size(), segment->size()));
  segments_.push_back(std::move(segment));
}

void RowIdSequence::Append(const RowIdSequence& other) {
  for (size_t i = 0, count = other.segments_.size(); i < count; ++i) Push(other.segments_[i]);
}

}  // namespace wimble::table
