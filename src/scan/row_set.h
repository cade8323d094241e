#pragma once

#include <vector>

#include "array/bitmap.h"
#include "array/rows.h"

namespace wimble {

// Rows as sorted ranges, none empty and no two touching.
class RowSet {
 public:
  RowSet() = default;
  explicit RowSet(RowRange range) { Add(range); }
  // The rows of the zones whose bit is set.
  static RowSet OfZones(const Bitmap& zones, uint64_t zone_rows, uint64_t row_count);

  bool empty() const { return ranges_.empty(); }
  uint64_t CountWithin(RowRange range) const;
  bool Contains(RowRange range) const { return FirstWithin(range) == range; }
  // The first stretch of `range` that is in the set; empty if there is none.
  RowRange FirstWithin(RowRange range) const;

  RowSet Intersect(const RowSet& other) const;
  RowSet Unite(const RowSet& other) const;

 private:
  // `range` must not begin before the last one does.
  void Add(RowRange range);

  std::vector<RowRange> ranges_;
};

}  // namespace wimble
