#include "expr/values/scalar.h"

#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"
#include "array/utf8.h"
#include "expr/values/calendar.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

void StoreFixed(const Scalar& scalar, uint8_t* to) {
  const Type& type = *scalar.type;
  if (IsExact(type)) return CopyBytes(to, &scalar.exact(), type.width());
  if (type.id == TypeId::kFloat16) return StoreAt(to, DoubleToHalf(scalar.real()));
  if (type.id == TypeId::kFloat32) return StoreAt(to, static_cast<float>(scalar.real()));
  if (type.id == TypeId::kFloat64) return StoreAt(to, scalar.real());
  CopyBytes(to, scalar.bytes().data(), type.width());
}

void Append(const Scalar& scalar, Builder& builder) {
  if (scalar.is_null()) return builder.AppendNulls(1);
  switch (scalar.type->shape()) {
    case Shape::kBits:
      return builder.As<BoolBuilder>().bits().Push(scalar.exact() != 0);
    case Shape::kFixed:
      return StoreFixed(scalar, builder.As<FixedBuilder>().Extend(1));
    case Shape::kList:
      for (const Scalar& item : scalar.items()) Append(item, builder.As<ListBuilder>().elements());
      return builder.As<ListBuilder>().AppendList(scalar.items().size());
    case Shape::kFixedList:
      for (const Scalar& item : scalar.items()) {
        Append(item, builder.As<FixedListBuilder>().elements());
      }
      return builder.As<FixedListBuilder>().AddRows(1);
    case Shape::kStruct:
      for (size_t i = 0; i < scalar.items().size(); ++i) {
        Append(scalar.items()[i], builder.As<StructBuilder>().field(i));
      }
      return builder.As<StructBuilder>().AddRows(1);
    default:
      return builder.As<TextBuilder>().AppendString(scalar.bytes());
  }
}

std::vector<Scalar> ScalarsAt(const Array& array, uint64_t begin, uint64_t end) {
  std::vector<Scalar> items;
  for (uint64_t row = begin; row < end; ++row) items.push_back(ScalarAt(array, row));
  return items;
}

std::string Quote(std::string_view bytes, bool as_text) {
  constexpr size_t kMaxShown = 64;
  size_t shown = std::min(bytes.size(), kMaxShown);
  while (as_text && shown < bytes.size() && (bytes[shown] & 0xC0) == 0x80) ++shown;
  std::string text = as_text ? "'" : "X'";
  for (const char c : bytes.substr(0, shown)) {
    if (!as_text) {
      text += Format("{:02X}", static_cast<uint8_t>(c));
    } else if (static_cast<uint8_t>(c) < ' ') {
      text += Format("\\x{:02X}", static_cast<uint8_t>(c));
    } else {
      text.append(c == '\'' ? 2 : 1, c);
    }
  }
  return text + (shown < bytes.size() ? "...'" : "'");
}

std::string ExactToString(const Int256& value, const Type& type) {
  const auto temporal = [&](std::string_view keyword) {
    return Format("{} '{}'", keyword, FormatTemporal(Truncate<int64_t>(value), type, TimeZone("")));
  };
  switch (FamilyOf(type)) {
    case Family::kBool:
      return value != 0 ? "true" : "false";
    case Family::kInstant:
      return temporal(type.id == TypeId::kTimestamp ? "timestamp" : "date");
    case Family::kTime:
      return temporal("time");
    default:
      return FormatDecimal(value, UnitOf(type).scale) + (type.id == TypeId::kDuration ? "s" : "");
  }
}

}  // namespace

Scalar BoolScalar(bool value) { return {MakeType(TypeId::kBool), Int256(value ? 1 : 0)}; }
Scalar Int64Scalar(int64_t value) { return {MakeType(TypeId::kInt64), Int256(value)}; }
Scalar StringScalar(std::string value) { return {MakeType(TypeId::kString), std::move(value)}; }

Scalar FixedScalar(const TypePtr& type, std::string_view bytes) {
  switch (type->id) {
    case TypeId::kFloat16:
      return {type, double{HalfToFloat(LoadAt<uint16_t>(bytes.data()))}};
    case TypeId::kFloat32:
      return {type, double{LoadAt<float>(bytes.data())}};
    case TypeId::kFloat64:
      return {type, LoadAt<double>(bytes.data())};
    case TypeId::kDecimal256:
      return {type, LoadAt<Int256>(bytes.data())};
    default:
      if (const auto number = type->number()) {
        return {type, Int256(LoadInteger(*number, bytes.data()))};
      }
      return {type, std::string(bytes)};
  }
}

Scalar ScalarAt(const Array& array, uint64_t row) {
  const TypePtr& type = array.type;
  if (!array.IsValid(row)) return {type};
  switch (type->shape()) {
    case Shape::kBits:
      return BoolScalar(GetBit(array.values.data(), row));
    case Shape::kFixed:
      return FixedScalar(type, array.BytesAt(row));
    case Shape::kList:
      return {type, ScalarsAt(array.children[0], array.OffsetAt(row), array.OffsetAt(row + 1))};
    case Shape::kFixedList:
      return {type, ScalarsAt(array.children[0], row * type->size, (row + 1) * type->size)};
    case Shape::kStruct: {
      std::vector<Scalar> fields;
      for (const Array& child : array.children) fields.push_back(ScalarAt(child, row));
      return {type, std::move(fields)};
    }
    default:
      return {type, std::string(array.BytesAt(row))};
  }
}

Array Repeat(const Scalar& scalar, uint64_t count, Memory& memory) {
  if (scalar.is_null()) return MakeNulls(scalar.type, count, memory);
  const auto builder = MakeBuilder(scalar.type, memory);
  Append(scalar, *builder);
  Array one = builder->Finish();
  return count == 1 ? one : Take(one, Vec<uint32_t>(memory, count, 0), memory);
}

std::string ToString(const Scalar& scalar) {
  constexpr size_t kMaxShown = 8;
  if (scalar.is_null()) return "NULL";
  if (IsExact(*scalar.type)) return ExactToString(scalar.exact(), *scalar.type);
  if (scalar.type->is_float()) return FormatFloat(scalar.real(), *scalar.type);
  if (const auto* bytes = std::get_if<std::string>(&scalar.value)) {
    return Quote(*bytes, scalar.type->is_utf8() && IsUtf8(AsBytes(*bytes)));
  }
  std::string text;
  for (size_t i = 0; i < std::min(scalar.items().size(), kMaxShown); ++i) {
    text += (i == 0 ? "" : ", ") + ToString(scalar.items()[i]);
  }
  return Format("[{}{}]", text, scalar.items().size() > kMaxShown ? ", ..." : "");
}

}  // namespace wimble
