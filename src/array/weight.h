// Weighs rows of any Arrow type, without decoding them. A weight is about the bytes that the rows
// take once they are plain and alone, whatever buffers they share now.
#pragma once

#include "array/array.h"
#include "array/rows.h"
#include "base/function_ref.h"

namespace wimble {

// What every row weighs, even a null.
uint64_t RowWeight(const Type& type);
bool WeightVaries(const Type& type);
// What the text and the list elements of the rows add.
uint64_t ExtraWeight(const Array& array, RowRange rows);

// All its rows.
inline uint64_t WeightOf(const Array& array) {
  return array.length * RowWeight(*array.type) + ExtraWeight(array, {0, array.length});
}

// Sums `measure` over the runs of valid rows.
uint64_t SumOverValid(const Array& array, RowRange rows, FunctionRef<uint64_t(RowRange)> measure);

}  // namespace wimble
