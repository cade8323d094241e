// The order in which indexes keep values: nulls first, text by its bytes, and floats in IEEE total
// order, where a NaN lies at the end that its sign says and -0.0 is below 0.0.
#pragma once

#include <memory>

#include "base/function_ref.h"
#include "index/index_file.h"
#include "kernels/encoding.h"

namespace wimble::index {

bool IsOrdered(const Type& type);

// Calls `visit(key)`, where `key(row)` of a valid row compares as its value does.
template <class Visit>
decltype(auto) VisitKeys(const Array& array, const Visit& visit) {
  const std::optional<NumberType> number = array.type->number();
  const uint8_t* values = array.values.data();
  if (array.type->id == TypeId::kBool) {
    return visit([=](uint64_t row) { return GetBit(values, row); });
  }
  if (!number) return visit([&](uint64_t row) { return array.BytesAt(row); });
  if (number->width == sizeof(Int256)) {
    return visit([=](uint64_t row) { return LoadAt<Int256>(values + row * sizeof(Int256)); });
  }
  if (number->width == sizeof(Int128)) {
    return visit([=](uint64_t row) { return LoadAt<Int128>(values + row * sizeof(Int128)); });
  }
  if (!number->is_integer()) {
    return VisitUnsigned(number->width, [&]<class U>(U) -> decltype(auto) {
      using Signed = std::make_signed_t<U>;
      return visit(
          [=](uint64_t row) { return FlipToTotalOrder(LoadAt<Signed>(values + row * sizeof(U))); });
    });
  }
  return VisitInteger(*number, [&]<class T>(T) -> decltype(auto) {
    return visit([=](uint64_t row) { return LoadAt<T>(values + row * sizeof(T)); });
  });
}

// The rows that are valid NaNs.
Bitmap NanRows(const Array& array, Memory& memory);

// Turns the first column of each batch into one of `type`, and may change the number of rows.
using EntryMap = std::function<std::vector<Array>(std::vector<Array> columns)>;
std::unique_ptr<BatchReader> MapEntries(std::unique_ptr<BatchReader> entries, const TypePtr& type,
                                        EntryMap map);

// Sorts batches of values and addresses by value, stably and within the memory limit, and visits
// the result a piece at a time.
void SortEntries(std::unique_ptr<BatchReader> entries, const BuildOptions& options,
                 FunctionRef<void(const Array& values, const Array& addresses)> visit);

inline const TypePtr& ValueType(const BatchReader& entries) {
  return entries.schema().type->children[0].type;
}

}  // namespace wimble::index
