#include "vortex/dtype.h"

#include <limits>

#include "array/utf8.h"
#include "base/protobuf.h"
#include "vortex/decimal_digits.h"
#include "vortex/extension_types.h"
#include "vortex/flatbuffer.h"

namespace wimble::vortex {
namespace {

constexpr int64_t kMaxPrecision = 76;

// The two serialized forms have the same kinds, and the same fields in the same order. These give
// them one face, numbering the fields from 0.
class TableForm {
 public:
  explicit TableForm(const fb::DType* dtype) {
    if (dtype == nullptr || dtype->kind() == nullptr) throw CorruptError("a dtype is missing");
    kind_ = dtype->kind_type();
    table_ = static_cast<const flatbuffers::Table*>(dtype->kind());
  }

  fb::Kind kind() const { return kind_; }
  template <class T>
  T Number(int field) const {
    return table_->GetField<T>(Slot(field), 0);
  }
  std::string_view Blob(int field) const {
    return AsText(BytesOf(table_->GetPointer<const flatbuffers::Vector<uint8_t>*>(Slot(field))));
  }
  TableForm Child(int field) const {
    return TableForm(table_->GetPointer<const fb::DType*>(Slot(field)));
  }
  std::vector<std::string_view> Blobs(int field) const {
    return Collect<flatbuffers::String, std::string_view>(field, TextOf);
  }
  std::vector<TableForm> Children(int field) const {
    return Collect<fb::DType, TableForm>(field,
                                         [](const fb::DType* one) { return TableForm(one); });
  }

 private:
  static flatbuffers::voffset_t Slot(int field) { return flatbuffers::FieldIndexToOffset(field); }

  template <class Stored, class Result, class Make>
  std::vector<Result> Collect(int field, const Make& make) const {
    using Vector = flatbuffers::Vector<flatbuffers::Offset<Stored>>;
    const auto* vector = table_->GetPointer<const Vector*>(Slot(field));
    std::vector<Result> results;
    for (uint32_t i = 0; i < SizeOf(vector); ++i) results.push_back(make(vector->Get(i)));
    return results;
  }

  fb::Kind kind_;
  const flatbuffers::Table* table_;
};

class MessageForm {
 public:
  explicit MessageForm(Bytes bytes) : MessageForm(Message(bytes)) {}

  fb::Kind kind() const { return kind_; }
  template <class T>
  T Number(int field) const {
    return static_cast<T>(fields_.Number(field + 1));
  }
  std::string_view Blob(int field) const { return AsText(fields_.Blob(field + 1)); }
  MessageForm Child(int field) const { return MessageForm(fields_.Blob(field + 1)); }
  std::vector<std::string_view> Blobs(int field) const {
    std::vector<std::string_view> blobs;
    for (const Bytes blob : fields_.Blobs(field + 1)) blobs.push_back(AsText(blob));
    return blobs;
  }
  std::vector<MessageForm> Children(int field) const {
    std::vector<MessageForm> children;
    for (const Bytes blob : fields_.Blobs(field + 1)) children.emplace_back(blob);
    return children;
  }

 private:
  explicit MessageForm(const Message& one_of)
      : kind_(static_cast<fb::Kind>(one_of.LastField())),
        fields_(one_of.Blob(one_of.LastField())) {}

  fb::Kind kind_;
  Message fields_;
};

Field Renamed(Field field, std::string_view name) {
  if (!IsUtf8(AsBytes(name))) throw CorruptError("a field's name is not UTF-8");
  // Arrow's C interface would cut the name short there.
  if (name.find('\0') != std::string_view::npos) {
    throw UnsupportedError("a field's name has a zero byte");
  }
  field.name = name;
  return field;
}

TypePtr DecimalType(int64_t precision, int64_t scale) {
  if (precision < 1 || precision > kMaxPrecision) {
    throw CorruptError("a decimal has precision {}", precision);
  }
  return MakeDecimalType(precision <= kDecimal128Digits ? TypeId::kDecimal128 : TypeId::kDecimal256,
                         static_cast<int32_t>(precision), static_cast<int32_t>(scale));
}

template <class Form>
Field ParseForm(const Form& form, size_t depth) {
  CheckTypeDepth(depth);
  const auto child = [&](int field, std::string_view name) {
    return Renamed(ParseForm(form.Child(field), depth + 1), name);
  };
  const auto byte = [&](int field) { return form.template Number<uint8_t>(field); };
  const auto with_nullability_at = [&](int field, const TypePtr& type) {
    return Field{.type = type, .nullable = byte(field) != 0};
  };
  switch (form.kind()) {
    case fb::Kind::NONE:
      throw CorruptError("a dtype is missing");
    case fb::Kind::NullType:
      return {.type = MakeType(TypeId::kNull)};
    case fb::Kind::BoolType:
      return with_nullability_at(0, MakeType(TypeId::kBool));
    case fb::Kind::PrimitiveType:
      return with_nullability_at(1, MakeNumberType(FromPType(byte(0))));
    case fb::Kind::DecimalType:
      return with_nullability_at(2, DecimalType(byte(0), form.template Number<int8_t>(1)));
    case fb::Kind::Utf8Type:
      return with_nullability_at(0, MakeType(TypeId::kStringView));
    case fb::Kind::BinaryType:
      return with_nullability_at(0, MakeType(TypeId::kBinaryView));
    case fb::Kind::StructType: {
      const auto names = form.Blobs(0);
      const auto forms = form.Children(1);
      if (names.size() != forms.size()) throw CorruptError("a struct's names and types differ");
      std::vector<Field> fields;
      for (size_t i = 0; i < names.size(); ++i) {
        fields.push_back(Renamed(ParseForm(forms[i], depth + 1), names[i]));
      }
      return with_nullability_at(2, MakeStructType(std::move(fields)));
    }
    case fb::Kind::ListType:
      return with_nullability_at(1, MakeListType(TypeId::kList, child(0, "item")));
    case fb::Kind::FixedListType: {
      const auto size = form.template Number<uint32_t>(1);
      if (size > std::numeric_limits<int32_t>::max()) throw LimitError("a list has size {}", size);
      return with_nullability_at(2, MakeListType(TypeId::kFixedSizeList, child(0, "item"), size));
    }
    case fb::Kind::ExtensionType:
      return FromExtension({form.Blob(0), child(1, ""), std::string(form.Blob(2))});
    case fb::Kind::VariantType:
      return VariantField(byte(0) != 0);
    case fb::Kind::MapType: {
      Field key = child(0, "key");
      key.nullable = false;
      const Field entries{"entries", MakeStructType({key, child(1, "value")}), false};
      return with_nullability_at(
          3, MakeType({.id = TypeId::kMap, .ordered = byte(2) != 0, .children = {entries}}));
    }
    default: {
      const std::string what = form.kind() == fb::Kind::UnionType
                                   ? "the union type"
                                   : Format("dtype number {}", static_cast<int>(form.kind()));
      return {.type = MakeType(TypeId::kNull), .metadata = {{std::string(kUnknownDTypeKey), what}}};
    }
  }
}

flatbuffers::Offset<fb::DType> Serialize(flatbuffers::FlatBufferBuilder& out, const Field& field) {
  const Type& type = *field.type;
  const bool nullable = field.nullable;
  const auto dtype = [&]<class Table>(flatbuffers::Offset<Table> table) {
    return fb::CreateDType(out, fb::KindTraits<Table>::enum_value, table.Union());
  };
  if (const auto extension = ToExtension(field)) {
    const auto id = out.CreateString(extension->id.data(), extension->id.size());
    const auto storage = Serialize(out, extension->storage);
    return dtype(fb::CreateExtensionType(out, id, storage, AddBytes(out, extension->metadata)));
  }
  if (field.extension() == kVariantExtension && IsVariantStorage(type)) {
    return dtype(fb::CreateVariantType(out, nullable));
  }
  if (type.is_decimal()) {
    return dtype(
        fb::CreateDecimalType(out, type.precision, static_cast<int8_t>(type.scale), nullable));
  }
  if (type.is_integer() || type.is_float()) {
    return dtype(fb::CreatePrimitiveType(out, ToPType(type.number().value()), nullable));
  }
  if (type.is_utf8()) return dtype(fb::CreateUtf8Type(out, nullable));
  if (type.is_text()) return dtype(fb::CreateBinaryType(out, nullable));
  switch (type.id) {
    case TypeId::kNull:
      return dtype(fb::CreateNullType(out));
    case TypeId::kBool:
      return dtype(fb::CreateBoolType(out, nullable));
    case TypeId::kList:
    case TypeId::kLargeList:
      return dtype(fb::CreateListType(out, Serialize(out, type.children[0]), nullable));
    case TypeId::kFixedSizeList:
      return dtype(
          fb::CreateFixedListType(out, Serialize(out, type.children[0]), type.size, nullable));
    case TypeId::kMap: {
      const std::vector<Field>& entry = type.children[0].type->children;
      const auto key = Serialize(out, entry[0]);
      return dtype(fb::CreateMapType(out, key, Serialize(out, entry[1]), type.ordered, nullable));
    }
    case TypeId::kStruct: {
      std::vector<flatbuffers::Offset<flatbuffers::String>> names;
      std::vector<flatbuffers::Offset<fb::DType>> fields;
      for (const Field& child : type.children) {
        names.push_back(out.CreateString(child.name));
        fields.push_back(Serialize(out, child));
      }
      return dtype(fb::CreateStructTypeDirect(out, &names, &fields, nullable));
    }
    default:
      throw UnsupportedError("Vortex has no dtype for {}", ToString(type));
  }
}

}  // namespace

NumberType FromPType(uint64_t ptype) {
  if (ptype > 10) throw CorruptError("{} is not a ptype", ptype);
  const auto kind = static_cast<NumberKind>(ptype / 4);
  return {kind, static_cast<uint8_t>((kind == NumberKind::kFloat ? 2 : 1) << ptype % 4)};
}

uint32_t ToPType(NumberType number) {
  return 4 * static_cast<uint32_t>(number.kind) + std::countr_zero(number.width) -
         (number.is_integer() ? 0 : 1);
}

Field ParseDType(Bytes flatbuffer) {
  return ParseForm(TableForm(&VerifiedRoot<fb::DType>(flatbuffer, "the schema")), 0);
}

Field ParseDTypeMessage(Bytes message) { return ParseForm(MessageForm(message), 0); }

std::string SerializeDType(const Field& stored) {
  flatbuffers::FlatBufferBuilder out;
  return FinishFlatBuffer(out, Serialize(out, stored));
}

std::optional<std::string> UnknownDType(const Field& stored) {
  for (const auto& [key, value] : stored.metadata) {
    if (key == kUnknownDTypeKey) return value;
  }
  for (const Field& child : stored.type->children) {
    if (auto unknown = UnknownDType(child)) return unknown;
  }
  return std::nullopt;
}

Field PresentedField(const Field& stored) {
  Field field = stored;
  if (stored.extension() == kUuidExtension) {
    field.type = MakeType({.id = TypeId::kFixedSizeBinary, .size = stored.type->size});
  } else if (!stored.type->children.empty()) {
    Type type = *stored.type;
    for (Field& child : type.children) child = PresentedField(child);
    field.type = MakeType(std::move(type));
  }
  return field;
}

}  // namespace wimble::vortex
