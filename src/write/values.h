// A canonical array that is about to be compressed, and what schemes want to know about it.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "array/array.h"
#include "codecs/strings.h"
#include "kernels/encoding.h"

namespace wimble {

// Rows spread evenly over an array, and what they suggest of the whole.
struct Sample {
  std::vector<uint32_t> rows;
  std::vector<uint64_t> keys;  // A number's bits, zero-extended; a boolean; a hash of text.
  double distinct_count = 0;
  double change_share = 0;     // Of the rows, those that differ from the row before.
  uint32_t commonest_row = 0;  // Its value, or its being null, is the commonest.
  double commonest_share = 0;
};

// Booleans, numbers or text, of at least one row. Each statistic is worked out on first use.
class Values {
 public:
  Values(Array array, Memory& memory);

  const Array& array() const { return array_; }
  const Type& type() const { return *array_.type; }
  size_t count() const { return array_.length; }
  size_t null_count() const { return null_count_; }
  Memory& memory() const { return memory_; }

  // For numbers.
  NumberType number() const { return *type().number(); }
  size_t width() const { return type().width(); }
  const uint8_t* data() const { return array_.values.data(); }
  Int128 IntegerAt(size_t row) const { return LoadInteger(number(), data() + row * width()); }

  // For integers: the range of them all, and of each kRangeRows.
  static constexpr size_t kRangeRows = 2048;
  IntegerExtremes range();
  std::span<const IntegerExtremes> ranges();

  // For text.
  JoinedStrings strings() const {
    return {array_.data[0].data(), {array_.values.As<uint32_t>(), count() + 1}};
  }

  // The rest are not for numbers of over 8 bytes.
  const Sample& sample();
  // The rows that differ from `row`, in value or in being null.
  Bitmap RowsUnlike(uint32_t row) const;

  // The same rows, null or not, with other values.
  Array WithValues(NumberType number, Buffer values) const;

 private:
  uint64_t KeyAt(size_t row) const;

  Array array_;
  size_t null_count_;
  Memory& memory_;
  std::vector<IntegerExtremes> ranges_;
  std::optional<Sample> sample_;
};

template <class T>
Array NumberArray(Vec<T> values) {
  const size_t count = values.size();
  return {.type = MakeNumberType(kNumberTypeOf<T>), .length = count, .values = values.Finish()};
}

// The narrowest type of that signedness to hold the range.
NumberType NarrowestType(NumberKind kind, IntegerExtremes range);
// Integers that all fit `number`, as an array of it.
Array ResizeIntegers(const Array& integers, NumberType number, Memory& memory);

// The rows of integers that lie outside min to min + span, in wrapping arithmetic.
Bitmap RowsOutside(size_t width, const void* values, size_t count, uint64_t min, uint64_t span,
                   Memory& memory);

}  // namespace wimble
