#include "expr/values/vectors.h"

#include "array/text_builder.h"
#include "kernels/values.h"

namespace wimble {
namespace {

template <class T>
constexpr NumberType kLaneType{NumberKind::kSigned, sizeof(T)};

template <class To, class From, class Map>
Vec<To> Transform(const From* values, uint64_t count, Memory& memory, const Map& map) {
  Vec<To> mapped(memory, count);
  std::transform(values, values + count, mapped.data(), map);
  return mapped;
}

}  // namespace

Lane LaneFor(const Type& type, Unit unit) {
  if (type.id == TypeId::kDecimal256) return Lane::k256;
  if (unit == UnitOf(type) && type.width() <= 8 && type.id != TypeId::kUInt64) return Lane::k64;
  const int64_t digits = DigitsIn(type, unit);
  return digits <= 18 ? Lane::k64 : digits <= 38 ? Lane::k128 : Lane::k256;
}

template <class T>
Vec<T> ReadExact(const Array& array, Unit unit, Memory& memory) {
  Vec<T> values(memory, array.length);
  if (array.type->id == TypeId::kBool) {
    for (uint64_t i = 0; i < array.length; ++i) values[i] = GetBit(array.values.data(), i) ? 1 : 0;
  } else if (array.length != 0) {
    Kernels<ValueKernels>().resize(*array.type->number(), array.values.data(), array.length,
                                   sizeof(T), values.data());
  }
  if (const Unit own = UnitOf(*array.type); own != unit) {
    const T ratio = Saturate<T>(Ratio(own, unit));
    for (T& value : values) value = SaturatingMultiply(value, ratio);
  }
  return values;
}

template <class T>
Array MakeExact(const TypePtr& type, Vec<T> values) {
  const uint64_t count = values.size();
  if (type->width() == sizeof(T)) return {.type = type, .length = count, .values = values.Finish()};
  Buffer resized = values.memory().Allocate(count * type->width());
  Kernels<ValueKernels>().resize(kLaneType<T>, values.data(), count, type->width(),
                                 resized.Mutable());
  return {.type = type, .length = count, .values = std::move(resized)};
}

template Vec<int64_t> ReadExact(const Array&, Unit, Memory&);
template Vec<Int128> ReadExact(const Array&, Unit, Memory&);
template Vec<Int256> ReadExact(const Array&, Unit, Memory&);
template Array MakeExact(const TypePtr&, Vec<int64_t>);
template Array MakeExact(const TypePtr&, Vec<Int128>);
template Array MakeExact(const TypePtr&, Vec<Int256>);

Vec<double> ReadFloats(const Array& array, Memory& memory) {
  const auto widen = [](auto value) -> double { return value; };
  switch (array.type->id) {
    case TypeId::kFloat16:
      return Transform<double>(array.values.As<uint16_t>(), array.length, memory, HalfToFloat);
    case TypeId::kFloat32:
      return Transform<double>(array.values.As<float>(), array.length, memory, widen);
    default:
      return Transform<double>(array.values.As<double>(), array.length, memory, widen);
  }
}

Array MakeFloats(const TypePtr& type, Vec<double> values) {
  Array array{.type = type, .length = values.size()};
  Memory& memory = values.memory();
  if (type->id == TypeId::kFloat16) {
    array.values = Transform<uint16_t>(values.data(), array.length, memory, DoubleToHalf).Finish();
  } else if (type->id == TypeId::kFloat32) {
    const auto narrow = [](double value) { return static_cast<float>(value); };
    array.values = Transform<float>(values.data(), array.length, memory, narrow).Finish();
  } else {
    array.values = values.Finish();
  }
  return array;
}

Vec<std::string_view> ReadBytes(const Array& array, Memory& memory) {
  Vec<std::string_view> views(memory, array.length);
  VisitBytes(array, [&](const auto& at) {
    for (uint64_t row = 0; row < array.length; ++row) views[row] = at(row);
  });
  return views;
}

Array MakeBooleans(Bitmap values) {
  return {.type = MakeType(TypeId::kBool), .length = values.size(), .values = values.Finish()};
}

Bitmap ValidRows(const Array& array, Memory& memory) {
  Validity valid = array.CopyValidity(memory);
  return valid ? *std::move(valid) : Bitmap(memory, array.length, true);
}

Bitmap RowsWhere(const Array& booleans, bool value, Memory& memory) {
  Bitmap rows(memory, booleans.values.data(), booleans.length);
  if (!value) rows.Invert();
  if (const Validity valid = booleans.CopyValidity(memory)) rows.And(*valid);
  return rows;
}

Array KeepOnly(Array array, const Bitmap& rows) {
  if (array.type->id == TypeId::kNull || rows.Count() == rows.size()) return array;
  Bitmap valid = ValidRows(array, rows.memory());
  valid.And(rows);
  array.validity = valid.Finish();
  return array;
}

Array MakeText(const TypePtr& type, const Bitmap& rows,
               FunctionRef<bool(uint64_t row, std::string& out)> compute) {
  const auto builder = MakeBuilder(type, rows.memory());
  auto& text = builder->As<TextBuilder>();
  text.Reserve(rows.size());
  Bitmap valid = Copy(rows);
  std::string value;
  for (uint64_t row = 0; row < rows.size(); ++row) {
    value.clear();
    if (rows[row] && !compute(row, value)) {
      valid.Set(row, false);
      value.clear();
    }
    text.AppendString(value);
  }
  text.ApplyValidity(valid);
  return text.Finish();
}

}  // namespace wimble
