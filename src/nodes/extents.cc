#include "nodes/extents.h"

#include "nodes/selection.h"

namespace wimble::nodes {
namespace {

// When fewer than one row in this many is wanted, their offsets are picked out one by one.
constexpr uint64_t kSparseRatio = 64;
constexpr size_t kShortExtent = 32;

[[noreturn]] void ThrowBadOffsets() { throw CorruptError("offsets are out of order or too large"); }

uint64_t TotalSize(std::span<const RowRange> extents) {
  uint64_t total = 0;
  for (const RowRange& extent : extents) total += extent.size();
  return total;
}

RowList ListRows(std::span<const RowRange> extents, Memory& memory) {
  RowList rows(memory);
  for (const RowRange& extent : extents) rows.Push(extent);
  return rows;
}

void ReadDenseExtents(ReadSet& reads, const Node& offsets, const Rows& rows, RowRange* extents) {
  const RowRange bounds = rows.bounds();
  const Array all = ReadArray(reads, offsets, RowRange{bounds.begin, bounds.end + 1});
  VisitUnsigned(offsets.number().width, [&]<class Offset>(Offset) {
    const Offset* values = all.values.As<Offset>();
    const Rows local = rows.Minus(bounds.begin);
    for (uint64_t i = 0; i < local.size(); ++i) {
      const uint64_t row = local[i];
      extents[i] = {values[row], values[row + 1]};
    }
  });
}

void ReadSparseExtents(ReadSet& reads, const Node& offsets, const Rows& rows, RowRange* extents) {
  const auto follows = [&](uint64_t i) { return i != 0 && rows[i] == rows[i - 1] + 1; };
  RowList edges(reads.memory());
  for (uint64_t i = 0; i < rows.size(); ++i) {
    if (!follows(i)) edges.Push(rows[i]);
    edges.Push(rows[i] + 1);
  }
  const Vec<uint64_t> values = ReadIndices(reads, offsets, edges.rows());
  for (uint64_t i = 0, edge = 0; i < rows.size(); ++i, ++edge) {
    if (i != 0 && !follows(i)) ++edge;
    extents[i] = {values[edge], values[edge + 1]};
  }
}

}  // namespace

bool PlanClusters(const Rows& rows, uint64_t width, FunctionRef<bool(RowRange)> plan) {
  bool missing = false;
  ForEachCluster(rows, kGapWorthReading / std::max<uint64_t>(width, 1),
                 [&](const Rows& cluster) { missing |= plan(cluster.bounds()); });
  return missing;
}

bool PlanExtents(ReadSet& reads, const Node& offsets, const Rows& rows, uint64_t limit,
                 FunctionRef<bool(RowRange)> plan) {
  const auto plan_offsets = [&](RowRange cluster) {
    return offsets.Plan(reads, RowRange{cluster.begin, cluster.end + 1});
  };
  if (PlanClusters(rows, offsets.number().width, plan_offsets)) return true;
  if (rows.is_range()) return plan(ReadExtent(reads, offsets, rows.bounds(), limit));
  bool missing = false;
  const Vec<RowRange> extents = ReadExtents(reads, offsets, rows, limit);
  RowRange stretch = extents[0];
  for (const RowRange& extent : extents) {
    if (extent.begin > stretch.end + kGapWorthReading)
      missing |= plan(std::exchange(stretch, extent));
    stretch.end = extent.end;
  }
  return plan(stretch) || missing;
}

Vec<RowRange> ReadExtents(ReadSet& reads, const Node& offsets, const Rows& rows, uint64_t limit) {
  Vec<RowRange> extents(reads.memory(), rows.size());
  const bool dense = rows.bounds().size() / kSparseRatio <= rows.size();
  (dense ? ReadDenseExtents : ReadSparseExtents)(reads, offsets, rows, extents.data());
  // The limit is below 2^63, so a step back, or any value beyond that, sets a top bit.
  uint64_t steps = extents[0].begin | extents[0].end | extents[0].size();
  const RowRange* all = extents.data();
  for (size_t i = 1; i < rows.size(); ++i) {
    steps |= (all[i].begin - all[i - 1].end) | all[i].begin | all[i].end | all[i].size();
  }
  if (steps >> 63 != 0 || extents.back().end > limit) ThrowBadOffsets();
  return extents;
}

Vec<uint64_t> ReadOffsets(ReadSet& reads, const Node& offsets, RowRange rows, uint64_t limit) {
  Vec<uint64_t> values = ReadIndices(reads, offsets, RowRange{rows.begin, rows.end + 1});
  uint64_t steps = 0;  // As in ReadExtents.
  const uint64_t* all = values.data();
  for (size_t i = 0; i < rows.size(); ++i) steps |= (all[i + 1] - all[i]) | all[i];
  if (steps >> 63 != 0 || values.back() > limit) ThrowBadOffsets();
  return values;
}

RowRange ReadExtent(ReadSet& reads, const Node& offsets, RowRange rows, uint64_t limit) {
  RowList edges(reads.memory());
  edges.Push(rows.begin);
  edges.Push(rows.end);
  const Vec<uint64_t> values = ReadIndices(reads, offsets, edges.rows());
  if (values[0] > values[1] || values[1] > limit) ThrowBadOffsets();
  return {values[0], values[1]};
}

Buffer JoinExtents(std::span<const RowRange> extents, size_t width, Memory& memory,
                   FunctionRef<Buffer(RowRange)> fetch) {
  const uint64_t total = TotalSize(extents);
  const RowRange bounds{extents.front().begin, extents.back().end};
  if (total == bounds.size()) return fetch(bounds);

  Buffer joined = memory.Allocate(CheckedMultiply(total, width));
  uint8_t* to = joined.Mutable();
  const bool dense = bounds.size() / extents.size() * width <= kGapWorthReading / 16;
  while (!extents.empty()) {
    size_t count = dense ? extents.size() : 1;
    while (count < extents.size() &&
           (extents[count].begin - extents[count - 1].end) * width <= kGapWorthReading) {
      ++count;
    }
    const uint64_t first = extents[0].begin;
    const Buffer cluster = fetch({first, extents[count - 1].end});
    const uint8_t* items = cluster.data();
    for (const RowRange& extent : extents.first(count)) {
      const uint8_t* from = items + (extent.begin - first) * width;
      const size_t size = extent.size() * width;
      // Both sides are padded, and a copy of fixed size has no branch to mispredict.
      std::memcpy(to, from, kShortExtent);
      if (size > kShortExtent) std::memcpy(to, from, size);
      to += size;
    }
    extents = extents.subspan(count);
  }
  return joined;
}

Buffer JoinExtents(ReadSet& reads, const StoredBuffer& bytes, std::span<const RowRange> extents) {
  return JoinExtents(extents, 1, reads.memory(),
                     [&](RowRange range) { return bytes.Get(reads, {range.begin, range.size()}); });
}

void VisitExtentsOf(ReadSet& reads, const Node& node, std::span<const RowRange> extents,
                    BlockVisitor visit) {
  const uint64_t total = TotalSize(extents);
  const RowRange bounds{extents.front().begin, extents.back().end};
  if (total == bounds.size()) {
    node.Visit(reads, bounds, visit);
  } else if (total < bounds.size() / kSparseRatio) {
    node.Visit(reads, ListRows(extents, reads.memory()).rows(), visit);
  } else {
    const size_t width = node.number().width;
    const Buffer joined = JoinExtents(extents, width, reads.memory(), [&](RowRange range) {
      return ReadArray(reads, node, range).values;
    });
    VisitInBlocks(joined.data(), width, total, visit);
  }
}

void ReadExtentsOf(ReadSet& reads, const Node& node, std::span<const RowRange> extents,
                   Builder& out) {
  constexpr uint64_t kLongExtent = 256;
  const uint64_t total = TotalSize(extents);
  if (total == 0) return;
  out.Reserve(total);
  const RowRange bounds{extents.front().begin, extents.back().end};
  if (total == bounds.size()) return node.Read(reads, bounds, out);
  if (total / kLongExtent >= extents.size()) {
    for (const RowRange& extent : extents) node.Read(reads, extent, out);
    return;
  }
  node.Read(reads, ListRows(extents, reads.memory()).rows(), out);
}

}  // namespace wimble::nodes
