// Sets of constants, and the tests that Predicate has no form of its own for.
#pragma once

#include <vector>

#include "expr/node.h"

namespace wimble {

// These go inside an Opaque. Values are sorted and distinct.
struct WideRange {  // Of decimal256.
  Int256 min;
  Int256 max;
  Bitmap operator()(const Array& array, Memory& memory) const;
};
struct WideSet {
  std::vector<Int256> values;
  Bitmap operator()(const Array& array, Memory& memory) const;
};
struct FloatSet {  // Without NaN. The two zeros are equal.
  std::vector<double> values;
  Bitmap operator()(const Array& array, Memory& memory) const;
};

// Replaces the tests for equality or membership that share an operand with one test, in the place
// of the first. That is right for the terms of an OR, or if `negated`, for the negated terms of an
// AND.
void MergeEqualities(Nodes& terms, bool negated, Memory& memory);

}  // namespace wimble
