// Sets of 32-bit numbers, and their portable Roaring form.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/bitmap.h"
#include "array/rows.h"
#include "base/function_ref.h"

namespace wimble {

class Roaring {
 public:
  // Consumes one set from untrusted bytes, checking all of it. Throws CorruptError.
  static Roaring Parse(ByteReader& in);
  // The same, for bytes whose end is of no interest.
  static Roaring Parse(Bytes bytes);
  std::string Serialize() const;

  static Roaring OfRange(RowRange range);

  uint64_t size() const;
  bool empty() const;
  uint64_t size_bytes() const;
  // One past its greatest value, or 0.
  uint64_t end() const;
  bool Contains(uint32_t value) const;
  uint64_t CountBelow(uint64_t value) const;

  // Quickest in rising order.
  void Add(uint32_t value);
  void AddRange(RowRange range);
  void Remove(uint32_t value);

  Roaring Unite(const Roaring& other) const;
  Roaring Intersect(const Roaring& other) const;
  Roaring Subtract(const Roaring& other) const;
  bool operator==(const Roaring& other) const;

  // Visits each longest run of consecutive values, in order.
  void VisitRuns(FunctionRef<void(RowRange)> visit) const;
  std::vector<uint32_t> ToVector() const;
  // A bit for each number of `range`, set if the set holds it.
  Bitmap ToBitmap(RowRange range, Memory& memory) const;
};

}  // namespace wimble
