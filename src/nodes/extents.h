// Rows that each own a stretch of something else: of bytes, of codes, of a list's elements.
#pragma once

#include <span>

#include "nodes/node.h"
#include "nodes/stored_buffer.h"

namespace wimble::nodes {

// Reading a gap up to this size costs less than another read does.
inline constexpr uint64_t kGapWorthReading = 8192;

// Cuts the rows into groups to fetch together, at gaps of more than `max_gap` rows. Rows that are
// dense on the whole stay as one.
template <class Visit>
void ForEachCluster(const Rows& rows, uint64_t max_gap, const Visit& visit) {
  if (rows.bounds().size() / rows.size() <= max_gap / 16) return visit(rows);
  uint64_t first = 0;
  for (uint64_t i = 1; i <= rows.size(); ++i) {
    if (i < rows.size() && rows[i] - rows[i - 1] <= max_gap) continue;
    visit(rows.Slice(first, i - first));
    first = i;
  }
}

// Calls `plan` on the bounds of each cluster of rows of `width` bytes. Returns whether any did add.
bool PlanClusters(const Rows& rows, uint64_t width, FunctionRef<bool(RowRange)> plan);

// Plans the rows' offsets, and once they are held, calls `plan` on stretches that cover the
// extents.
bool PlanExtents(ReadSet& reads, const Node& offsets, const Rows& rows, uint64_t limit,
                 FunctionRef<bool(RowRange)> plan);

// For each row, the range from its offset to the next row's. They are checked to be in order, and
// to end within `limit`.
Vec<RowRange> ReadExtents(ReadSet& reads, const Node& offsets, const Rows& rows, uint64_t limit);

// The same for a range of rows, as an offset for each and one more.
Vec<uint64_t> ReadOffsets(ReadSet& reads, const Node& offsets, RowRange rows, uint64_t limit);

// The same for all of a range at once, which needs only its first and last offsets.
RowRange ReadExtent(ReadSet& reads, const Node& offsets, RowRange rows, uint64_t limit);

// Joins ordered extents of items of `width` bytes. `fetch` returns a range of items, padded.
Buffer JoinExtents(std::span<const RowRange> extents, size_t width, Memory& memory,
                   FunctionRef<Buffer(RowRange)> fetch);
Buffer JoinExtents(ReadSet& reads, const StoredBuffer& bytes, std::span<const RowRange> extents);

// Visits ordered extents of a node's non-nullable numbers.
void VisitExtentsOf(ReadSet& reads, const Node& node, std::span<const RowRange> extents,
                    BlockVisitor visit);

// Appends ordered extents of a node's rows.
void ReadExtentsOf(ReadSet& reads, const Node& node, std::span<const RowRange> extents,
                   Builder& out);

}  // namespace wimble::nodes
