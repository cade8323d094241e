// The message has, in field 1, a message for each run: 1 a segment of numbers, of which only the
// count matters, and 2 the version.

#include "table/ids/version_runs.h"

#include "base/protobuf.h"
#include "table/ids/stored_segments.h"

namespace wimble::table {

VersionRuns VersionRuns::Parse(Bytes message) {
  VersionRuns runs;
  SegmentBuilder span;
  for (const Bytes bytes : Message(message).Blobs(1)) {
    const Message run(bytes);
    ParseSegment(run.Blob(1), span);
    runs.Push(span.size() - runs.size(), run.Number(2));
  }
  return runs;
}

VersionRuns VersionRuns::Constant(uint64_t row_count, uint64_t version) {
  VersionRuns runs;
  runs.Push(row_count, version);
  return runs;
}

VersionRuns VersionRuns::Of(std::span<const uint64_t> versions) {
  VersionRuns runs;
  for (const uint64_t version : versions) runs.Push(1, version);
  return runs;
}

std::string VersionRuns::Serialize() const {
  MessageWriter out;
  VisitRuns({0, size()}, [&](RowRange rows, uint64_t version) {
    out.Blob(1, MessageWriter().Blob(1, SerializeRange(rows)).Number(2, version).Finish());
  });
  return out.Finish();
}

uint64_t VersionRuns::size_bytes() const { return sizeof *this + runs_.capacity() * sizeof(Run); }

size_t VersionRuns::RunAt(uint64_t row) const {
  return std::ranges::upper_bound(runs_, row, {}, &Run::end) - runs_.begin();
}

void VersionRuns::Read(const Rows& rows, uint64_t* versions) const {
  assert(rows.empty() || rows.bounds().end <= size());
  Rows rest = rows;
  for (size_t run = 0; !rest.empty(); ++run) {
    if (rest[0] >= runs_[run].end) run = RunAt(rest[0]);
    versions = std::fill_n(versions, rest.PopBelow(runs_[run].end).size(), runs_[run].version);
  }
}

void VersionRuns::VisitRuns(RowRange rows, FunctionRef<void(RowRange, uint64_t)> visit) const {
  assert(rows.end <= size());
  for (size_t run = RunAt(rows.begin); !rows.empty(); ++run) {
    const uint64_t end = std::min(rows.end, runs_[run].end);
    visit({rows.begin, end}, runs_[run].version);
    rows.begin = end;
  }
}

void VersionRuns::Push(uint64_t row_count, uint64_t version) {
  if (row_count == 0) return;
  const uint64_t end = CheckedAdd(size(), row_count);
  if (runs_.empty() || runs_.back().version != version) runs_.push_back({end, version});
  runs_.back().end = end;
}

void VersionRuns::Append(const VersionRuns& other, RowRange rows) {
  other.VisitRuns(rows, [&](RowRange run, uint64_t version) { Push(run.size(), version); });
}

void VersionRuns::Append(const VersionRuns& other) { Append(other, {0, other.size()}); }

VersionRuns VersionRuns::Stamped(const Roaring& rows, uint64_t version) const {
  VersionRuns result;
  rows.VisitRuns({0, size()}, [&](RowRange stamped) {
    result.Append(*this, {result.size(), stamped.begin});
    result.Push(stamped.size(), version);
  });
  result.Append(*this, {result.size(), size()});
  return result;
}

}  // namespace wimble::table
