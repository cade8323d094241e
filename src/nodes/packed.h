// Reads and tests rows of one FastLanes block (kernels/bitpack.h).
#pragma once

#include <optional>

#include "array/predicate.h"
#include "array/rows.h"
#include "base/function_ref.h"
#include "io/store.h"

namespace wimble::nodes {

struct Packing {
  size_t width;  // Of a value, in bytes.
  unsigned bit_width;
  uint64_t base = 0;  // Added to each packed value.
};

// When fewer than one row in this many is wanted, extracting each beats unpacking them all.
inline constexpr uint64_t kScatteredRatio = 10;

// Writes the values of up to 1,024 rows, of blocks that lie end to end.
void UnpackRows(const Packing& packing, const uint8_t* blocks, const Rows& rows, uint8_t* out);

// Writes the value of one row of such blocks, fetching only the words that hold it.
void UnpackRow(const Packing& packing, uint64_t row, FunctionRef<Buffer(ByteRange)> fetch,
               uint8_t* out);

// A range moved into the packed values' own terms, to compare them in registers.
class PackedTest {
 public:
  // Nothing if the predicate cannot be put that way.
  static std::optional<PackedTest> For(const Predicate& predicate, NumberType number,
                                       const Packing& packing);

  // The result, if the packing alone tells it.
  std::optional<bool> same_for_all() const { return same_for_all_; }
  void Append(const uint8_t* block, RowRange rows, Bitmap& out) const;

 private:
  Packing packing_{};
  uint64_t min_ = 0;
  uint64_t max_ = 0;
  bool negated_ = false;
  std::optional<bool> same_for_all_;
};

}  // namespace wimble::nodes
