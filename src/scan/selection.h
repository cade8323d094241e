#pragma once

#include <optional>

#include "array/bitmap.h"
#include "array/rows.h"

namespace wimble {

// The rows of a split that a filter has not ruled out. They are held as a mask, as indices or,
// while they are all there, as neither, and converted only when the other form is asked for.
class Selection {
 public:
  // All of `range`, whose size must fit 32 bits.
  Selection(RowRange range, Memory& memory)
      : range_(range), count_(range.size()), memory_(&memory) {}
  Selection(RowRange range, Bitmap mask);

  RowRange range() const { return range_; }
  uint64_t count() const { return count_; }
  bool is_whole() const { return count_ == range_.size(); }

  // Each is valid until the selection changes.
  Rows rows();
  const Bitmap& mask();

  // Keeps the rows whose bit is set: given a bit for each row of the range, or each one selected.
  void KeepOfRange(Bitmap bits);
  void KeepOfRows(Bitmap bits);
  void Clear();

 private:
  RowRange range_;
  uint64_t count_;
  Memory* memory_;
  std::optional<Bitmap> mask_;
  std::optional<Vec<uint32_t>> indices_;
};

}  // namespace wimble
