// The stable IDs of a fragment's physical rows, in order.
#pragma once

#include <span>
#include <string>

#include "table/ids/id_segment.h"

namespace wimble::table {

class RowIdSequence {
 public:
  // Throws CorruptError.
  static RowIdSequence Parse(const Buffer& message);
  static RowIdSequence OfRange(RowRange ids);
  static RowIdSequence Of(std::span<const uint64_t> ids);
  // Chooses the smallest segments.
  std::string Serialize() const;

  uint64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  uint64_t size_bytes() const;
  // Writes the ID of each of the rows.
  void Read(const Rows& rows, uint64_t* ids) const;
  // Visits the IDs of the rows, in order, as runs of consecutive ones.
  void VisitRuns(RowRange rows, FunctionRef<void(RowRange)> visit) const;
  std::span<const IdSegmentPtr> segments() const { return segments_; }

  void Append(const RowIdSequence& other);

 private:
  static RowIdSequence From(SegmentBuilder& builder);
  void Push(IdSegmentPtr segment);
  size_t SegmentAt(uint64_t row) const;
  RowRange RowsOf(size_t segment) const;

  std::vector<IdSegmentPtr> segments_;
  std::vector<uint64_t> ends_;  // The row at which each stops.
};

}  // namespace wimble::table
