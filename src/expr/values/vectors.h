// Arrays as plain vectors of a few wide types, and back. Loops over these need few instantiations.
#pragma once

#include <string_view>

#include "array/array.h"
#include "array/rows.h"
#include "base/function_ref.h"
#include "expr/values/exact.h"

namespace wimble {

// The integer type in which a loop computes.
enum class Lane : uint8_t { k64, k128, k256 };

// The narrowest that holds any value of the type, counted in `unit`.
Lane LaneFor(const Type& type, Unit unit);

// Calls `visit(T{})`.
template <class Visit>
decltype(auto) VisitLane(Lane lane, const Visit& visit) {
  if (lane == Lane::k64) return visit(int64_t{});
  if (lane == Lane::k128) return visit(Int128{});
  return visit(Int256{});
}

// Exact values counted in `unit`, their own or a finer one. They saturate.
template <class T>
Vec<T> ReadExact(const Array& array, Unit unit, Memory& memory);
// Keeps the low bits of each.
template <class T>
Array MakeExact(const TypePtr& type, Vec<T> values);

Vec<double> ReadFloats(const Array& array, Memory& memory);
Array MakeFloats(const TypePtr& type, Vec<double> values);

// The views point into `array`.
Vec<std::string_view> ReadBytes(const Array& array, Memory& memory);

// The rows of a list's child that make up one list.
inline RowRange ElementsAt(const Array& list, uint64_t row) {
  if (list.type->shape() == Shape::kList) return {list.OffsetAt(row), list.OffsetAt(row + 1)};
  return {row * list.type->size, (row + 1) * list.type->size};
}

// Bit i is `test(i)`.
template <class Test>
Bitmap MakeBits(uint64_t count, Memory& memory, const Test& test) {
  Vec<uint64_t> words(memory, CeilDiv(count, 64));
  for (uint64_t base = 0; base < count; base += 64) {
    const uint64_t size = std::min<uint64_t>(64, count - base);
    uint64_t word = 0;
    for (uint64_t i = 0; i < size; ++i) word |= uint64_t{test(base + i)} << i;
    words[base / 64] = word;
  }
  return {memory, reinterpret_cast<const uint8_t*>(words.data()), count};
}

inline Bitmap Copy(const Bitmap& bits) { return {bits.memory(), bits.data(), bits.size()}; }

Array MakeBooleans(Bitmap values);

// The rows that are not null; those of a boolean array that hold `value`.
Bitmap ValidRows(const Array& array, Memory& memory);
Bitmap RowsWhere(const Array& booleans, bool value, Memory& memory);

// Makes null every row but `rows`.
Array KeepOnly(Array array, const Bitmap& rows);

// Makes a row for each bit of `rows`: null where it is clear, or where `compute` returns false.
// `out` is empty at each call.
Array MakeText(const TypePtr& type, const Bitmap& rows,
               FunctionRef<bool(uint64_t row, std::string& out)> compute);

// The same for a `compute(row)` that returns an optional T: a lane's type, double or bool.
template <class T, class Compute>
Array MakeValues(const TypePtr& type, const Bitmap& rows, const Compute& compute) {
  Vec<T> values(rows.memory(), rows.size(), T{});
  Bitmap valid = Copy(rows);
  rows.ForEach(true, [&](uint64_t row) {
    if (const std::optional<T> value = compute(row)) {
      values[row] = *value;
    } else {
      valid.Set(row, false);
    }
  });
  if constexpr (std::is_same_v<T, bool>) {
    const auto at = [&](uint64_t row) { return values[row]; };
    return KeepOnly(MakeBooleans(MakeBits(rows.size(), rows.memory(), at)), valid);
  } else if constexpr (std::is_same_v<T, double>) {
    return KeepOnly(MakeFloats(type, std::move(values)), valid);
  } else {
    return KeepOnly(MakeExact(type, std::move(values)), valid);
  }
}

}  // namespace wimble
