// Sets of 32-bit numbers, and their portable Roaring form.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "array/bitmap.h"
#include "array/rows.h"
#include "base/function_ref.h"
#include "codecs/roaring_container.h"

namespace wimble {

// Its memory follows the number of runs, and is at most a bit for each number that it spans.
class Roaring {
 public:
  // Consumes one set from untrusted bytes, checking all of it. Throws CorruptError.
  static Roaring Parse(ByteReader& in);
  // The same, for bytes whose end is of no interest.
  static Roaring Parse(Bytes bytes);
  std::string Serialize() const;

  static Roaring OfRange(RowRange range);
  // Quickest in rising order.
  static Roaring Of(std::span<const uint32_t> values);

  uint64_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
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
  // The same, cut to `range`.
  void VisitRuns(RowRange range, FunctionRef<void(RowRange)> visit) const;
  // Visits each longest run of `range` that the set lacks.
  void VisitGaps(RowRange range, FunctionRef<void(RowRange)> visit) const;
  std::vector<uint32_t> ToVector() const;
  // A bit for each number of `range`, set if the set holds it.
  Bitmap ToBitmap(RowRange range, Memory& memory) const;

 private:
  // The values whose high half is `key`. Never empty.
  struct Part {
    uint32_t key;
    RoaringContainer lows;
  };

  // The position of the first part whose key is not below `key`.
  size_t Seek(uint64_t key) const;
  RoaringContainer& Provide(uint32_t key);
  void Push(uint32_t key, RoaringContainer lows);
  Roaring Combine(const Roaring& other, SetOperation operation) const;

  std::vector<Part> parts_;
  uint64_t size_ = 0;
};

}  // namespace wimble
