// A stretch of a fragment's row IDs, in one of the forms that it takes in memory.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "array/rows.h"
#include "base/function_ref.h"

namespace wimble::table {

// Immutable, and never empty. Positions count its IDs from 0.
class IdSegment {
 public:
  virtual ~IdSegment() = default;

  uint64_t size() const { return size_; }
  // Holds all its IDs.
  RowRange bounds() const { return bounds_; }
  virtual bool is_rising() const { return true; }
  virtual uint64_t size_bytes() const = 0;

  virtual void Read(Rows positions, uint64_t* ids) const = 0;
  // Visits the IDs at these positions, in order, as runs of consecutive ones.
  virtual void VisitRuns(RowRange positions, FunctionRef<void(RowRange)> visit) const = 0;
  // The position of an ID that lies within the bounds. The segment must be rising.
  virtual std::optional<uint64_t> Find(uint64_t id) const = 0;

 protected:
  uint64_t size_ = 0;
  RowRange bounds_;
};
using IdSegmentPtr = std::shared_ptr<const IdSegment>;

// Bit i says whether `first + i` is there. Null if none is.
IdSegmentPtr MakeBitmapSegment(uint64_t first, Bytes bits);
// Null if there are none.
IdSegmentPtr MakeArraySegment(std::vector<uint64_t> ids);

// Folds consecutive rising runs into one Ranges segment, of 8 bytes a run, and gathers stretches
// that are too short for that into arrays.
class SegmentBuilder {
 public:
  void Add(RowRange ids);
  void Add(IdSegmentPtr segment);  // Or null.

  uint64_t size() const { return size_; }
  std::vector<IdSegmentPtr> Finish();

 private:
  void CloseStretch();
  void Flush();

  std::vector<IdSegmentPtr> segments_;
  std::vector<uint64_t> loose_;  // These follow the segments, and the stretch follows them.
  std::vector<RowRange> stretch_;
  uint64_t stretch_size_ = 0;
  uint64_t size_ = 0;
};

}  // namespace wimble::table
