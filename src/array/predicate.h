// A test of one column that a format may be able to answer without decoding.
//
// Everything subtle has been settled by the time a Predicate exists: literals are in the column's
// own units, strict bounds on numbers are inclusive ones, and the rules for NaN and null are flags.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "array/array.h"

namespace wimble {

// No value passes. With the flags of Predicate, this makes IS NULL and IS NOT NULL.
struct NoValue {};

// For whatever is stored as an integer of up to 16 bytes, and for booleans as 0 and 1.
// The bounds may lie outside the column's type, or cross.
struct IntegerRange {
  Int128 min;
  Int128 max;
};
struct IntegerSet {
  std::vector<Int128> values;  // Sorted and distinct.
};

// min <= x <= max as IEEE 754 compares, so that the two zeros are equal; a NaN passes if `nan`.
// Narrower floats are widened to double first.
struct FloatRange {
  double min;
  double max;
  bool nan = false;
};

// These compare unsigned bytes, of strings, binaries and fixed-size binaries.
struct BytesRange {
  std::string min;                 // Inclusive. Append a zero byte to make a bound exclusive,
  std::optional<std::string> end;  // and likewise to make this exclusive one inclusive.
};
struct BytesSet {
  std::vector<std::string> values;  // Sorted and distinct.
};
struct Prefix {
  std::string bytes;
};
struct Contains {
  std::string bytes;
};

// Any other function of one value. It needs decoded values, but only once for each distinct one.
struct Opaque {
  // Returns a bit for each row of an array of Predicate::type. Those of null rows are ignored.
  std::function<Bitmap(const Array&, Memory&)> passes;
};

struct Predicate {
  TypePtr type;  // The column's plain type.
  std::variant<NoValue, IntegerRange, IntegerSet, FloatRange, BytesRange, BytesSet, Prefix,
               Contains, Opaque>
      test;
  bool negated = false;       // A value matches if it fails the test.
  bool matches_null = false;  // Whether a null matches, whatever `negated` says.

  // Lets a cache keep this predicate's results. Take a new one when changing a copy.
  uint64_t id = NewId();
  static uint64_t NewId();
};

// Appends a bit for each row: whether it matches. Except for Opaque, `array` may be of any plain
// type that is stored as the predicate's is: other string layouts, other integer widths.
void Evaluate(const Predicate& predicate, const Array& array, Bitmap& out, Memory& memory);

// The same for `count` valid numbers. The test must be one on numbers, or NoValue.
void EvaluateNumbers(const Predicate& predicate, NumberType type, const void* values, size_t count,
                     Bitmap& out);

// Corrects the last valid.size() bits of `out`, which were computed as if no row were null.
void ApplyNulls(const Predicate& predicate, const Validity& valid, Bitmap& out);

}  // namespace wimble
