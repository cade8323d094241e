#include "vortex/scalar.h"

#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"
#include "array/utf8.h"
#include "base/protobuf.h"
#include "vortex/dtype.h"
#include "vortex/extension_types.h"
#include "vortex/variant_writer.h"

namespace wimble::vortex {
namespace {

enum ScalarField : uint8_t {
  kNullField = 1,
  kBoolField,
  kSignedField,
  kUnsignedField,
  kFloat32Field,
  kFloat64Field,
  kUtf8Field,
  kBinaryField,
  kListField,
  kFloat16Field,
  kVariantField,
};

[[noreturn]] void ThrowMismatch(const Type& type) {
  throw CorruptError("a scalar is not a value of type {}", ToString(type));
}

Int128 IntegerOf(const Message& scalar) {
  if (scalar.LastField() == kUnsignedField) return scalar.Number(kUnsignedField);
  if (scalar.LastField() != kSignedField) throw CorruptError("a scalar is not an integer");
  const uint64_t zigzag = scalar.Number(kSignedField);
  return static_cast<int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
}

void AppendNumber(const Message& scalar, FixedBuilder& out) {
  const Type& type = *out.type();
  const NumberType number = type.number().value();
  const uint32_t field = scalar.LastField();
  if (type.is_decimal()) {
    const Bytes bytes = scalar.Blob(kBinaryField);
    if (!std::has_single_bit(bytes.size()) || bytes.size() > sizeof(Int256)) ThrowMismatch(type);
    Int256 aligned;
    CopyBytes(&aligned, bytes.data(), bytes.size());
    return out.AppendIntegers({NumberKind::kSigned, static_cast<uint8_t>(bytes.size())}, &aligned,
                              1);
  }
  Int128 bits = 0;
  if (number.is_integer()) {
    bits = IntegerOf(scalar);
    if (bits < number.min() || bits > number.max()) ThrowMismatch(type);
  } else {
    // Early releases wrote the bits of an f16 as an unsigned integer.
    const bool fits = number.width == 2
                          ? field == kFloat16Field || field == kUnsignedField
                          : field == (number.width == 4 ? kFloat32Field : kFloat64Field);
    if (!fits) ThrowMismatch(type);
    bits = scalar.Number(field);
  }
  CopyBytes(out.Extend(1), &bits, number.width);
}

void WriteAsVariant(const Field& field, Bytes bytes, size_t depth, VariantWriter& out,
                    Memory& memory) {
  if (depth > kMaxTypeDepth)
    throw LimitError("a scalar is nested more than {} deep", kMaxTypeDepth);
  const Message scalar(bytes);
  const Type& type = *field.type;
  if (scalar.LastField() == kNullField) return out.AppendNull();
  if (scalar.LastField() == kVariantField) {
    const Message typed(scalar.Blob(kVariantField));
    return WriteAsVariant(ParseDTypeMessage(typed.Blob(1)), typed.Blob(2), depth + 1, out, memory);
  }
  if (type.shape() < Shape::kList || field.extension() == kUuidExtension) {
    return out.AppendPrimitive(field, ParseScalar(bytes, field.type, memory), 0);
  }
  const bool is_object = type.id == TypeId::kStruct;
  const std::vector<Bytes> parts = Message(scalar.Blob(kListField)).Blobs(1);
  if (scalar.LastField() != kListField || (is_object && parts.size() != type.children.size())) {
    ThrowMismatch(type);
  }
  const auto start = out.mark();
  for (size_t i = 0; i < parts.size(); ++i) {
    const Field& member = type.children[is_object ? i : 0];
    const auto own = out.mark();
    WriteAsVariant(member, parts[i], depth + 1, out, memory);
    is_object ? out.EndField(own, member.name) : out.EndElement(own);
  }
  is_object ? out.EndObject(start) : out.EndArray(start);
}

void AppendVariant(Bytes scalar, StructBuilder& out) {
  VariantWriter writer(out.memory());
  writer.Start(VariantWriter::kNoKeys);
  WriteAsVariant(VariantField(true), scalar, 0, writer, out.memory());
  writer.Finish(out);
}

void AppendNested(const Message& scalar, Builder& out) {
  const Type& type = *out.type();
  if (scalar.LastField() != kListField) ThrowMismatch(type);
  const std::vector<Bytes> parts = Message(scalar.Blob(kListField)).Blobs(1);
  if (type.shape() == Shape::kStruct) {
    if (parts.size() != type.children.size()) ThrowMismatch(type);
    auto& fields = out.As<StructBuilder>();
    for (size_t i = 0; i < parts.size(); ++i) AppendScalar(parts[i], fields.field(i));
    fields.AddRows(1);
  } else if (type.shape() == Shape::kFixedList) {
    if (parts.size() != type.size) ThrowMismatch(type);
    auto& lists = out.As<FixedListBuilder>();
    for (const Bytes part : parts) AppendScalar(part, lists.elements());
    lists.AddRows(1);
  } else {
    auto& lists = out.As<ListBuilder>();
    for (const Bytes part : parts) AppendScalar(part, lists.elements());
    lists.AppendList(parts.size());
  }
}

std::string SerializeNumber(const Type& type, std::string_view bytes) {
  const NumberType number = type.number().value();
  if (type.is_decimal()) return MessageWriter().Blob(kBinaryField, bytes).Finish();
  const Int128 bits = LoadInteger(number, bytes.data());
  if (number.is_integer()) return SerializeIntegerScalar(number, bits);
  if (number.width == 2) return MessageWriter().Present(kFloat16Field, bits).Finish();
  if (number.width == 4) return MessageWriter().Fixed32(kFloat32Field, bits).Finish();
  return MessageWriter().Fixed64(kFloat64Field, bits).Finish();
}

std::string SerializeNested(const Array& array, uint64_t row) {
  MessageWriter parts;
  if (array.type->shape() == Shape::kStruct) {
    for (const Array& field : array.children) parts.Blob(1, SerializeScalar(field, row));
  } else {
    const auto offset = [&](uint64_t at) {
      return array.type->shape() == Shape::kFixedList ? at * array.type->size : array.OffsetAt(at);
    };
    for (uint64_t element = offset(row); element < offset(row + 1); ++element) {
      parts.Blob(1, SerializeScalar(array.children[0], element));
    }
  }
  return MessageWriter().Blob(kListField, parts.Finish()).Finish();
}

}  // namespace

bool IsNullScalar(Bytes scalar) { return Message(scalar).LastField() == kNullField; }

void AppendScalar(Bytes bytes, Builder& out) {
  const Message scalar(bytes);
  const uint32_t field = scalar.LastField();
  const Type& type = *out.type();
  if (field == kNullField) return out.AppendNulls(1);
  if (type.number()) return AppendNumber(scalar, out.As<FixedBuilder>());
  if (type.id == TypeId::kBool && field == kBoolField) {
    return out.As<BoolBuilder>().bits().Push(scalar.Number(kBoolField) != 0);
  }
  if (type.is_text() && (field == kUtf8Field || field == kBinaryField)) {
    const Bytes text = scalar.Blob(field);
    if (type.is_utf8() && !IsUtf8(text)) throw CorruptError("a string is not UTF-8");
    return out.As<TextBuilder>().AppendString(AsText(text));
  }
  if (field == kVariantField && IsVariantStorage(type))
    return AppendVariant(bytes, out.As<StructBuilder>());
  if (type.shape() < Shape::kList) ThrowMismatch(type);
  AppendNested(scalar, out);
}

Array ParseScalar(Bytes scalar, const TypePtr& type, Memory& memory) {
  const auto builder = MakeBuilder(type, memory);
  AppendScalar(scalar, *builder);
  return builder->Finish();
}

Int128 ParseIntegerScalar(Bytes scalar) { return IntegerOf(Message(scalar)); }

std::string SerializeScalar(const Array& array, uint64_t row) {
  const Type& type = *array.type;
  if (!array.IsValid(row)) return SerializeNullScalar();
  if (type.number()) return SerializeNumber(type, array.BytesAt(row));
  if (type.id == TypeId::kBool) {
    return MessageWriter().Present(kBoolField, GetBit(array.values.data(), row) ? 1 : 0).Finish();
  }
  if (type.shape() >= Shape::kList) return SerializeNested(array, row);
  return MessageWriter()
      .Blob(type.is_utf8() ? kUtf8Field : kBinaryField, array.BytesAt(row))
      .Finish();
}

std::string SerializeIntegerScalar(NumberType type, Int128 value) {
  const auto bits = static_cast<uint64_t>(value);
  if (!type.is_signed()) return MessageWriter().Present(kUnsignedField, bits).Finish();
  return MessageWriter().Present(kSignedField, bits << 1 ^ (0 - (bits >> 63))).Finish();
}

std::string SerializeNullScalar() { return MessageWriter().Present(kNullField, 0).Finish(); }

}  // namespace wimble::vortex
