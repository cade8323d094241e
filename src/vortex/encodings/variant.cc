// Parquet's Variant (variant_writer.h): a value of any shape, as two strings of bytes. Some values
// may have been "shredded" out into a typed column; reading puts them back.
//
//   vortex.parquet.variant   1 has values   2 dtype of the shredded part   3 values are nullable
//     children               [validity] first, metadata, [values], [the shredded part]
//   vortex.variant           1 dtype of the shredded part
//     children               a variant in any encoding, [the shredded part]
//
// A shredded struct stands for an object, whose other fields stay in the row's value, and a list
// for an array. Under parquet.variant each field and element is wrapped, as Parquet has it, in a
// struct of a `value`, a `typed_value` or both. Under vortex.variant it is bare, and is a variant
// where it needs both.

#include "array/nested_builders.h"
#include "nodes/composites.h"
#include "vortex/encodings/constant.h"
#include "vortex/extension_types.h"
#include "vortex/registry.h"
#include "vortex/variant_writer.h"

namespace wimble::vortex {
namespace {

enum class Members : uint8_t { kWrapped, kBare };

// A value or metadata is never empty, so empty bytes can stand for null, as they do beneath one.
std::string_view BytesOrEmpty(const Array& array, uint64_t row) {
  return array.IsValid(row) ? array.BytesAt(row) : std::string_view();
}

// vortex-data leaves the elements of a list view wrapped, and nothing but their type says so.
bool IsWrapper(const Type& type) {
  const auto typed = type.FindChild("typed_value");
  const auto value = type.FindChild("value");
  return typed && type.children[*typed].extension() != kVariantExtension &&
         type.children.size() == (value ? 2 : 1) &&
         (!value || type.children[*value].type->id == TypeId::kBinaryView);
}

// One level of the shredded part.
struct Shredded {
  const Field& field;
  const Array& array;
  Members members;

  Shredded Child(size_t index) const {
    return {field.type->children[index], array.children[index], members};
  }
};

class Merger {
 public:
  explicit Merger(Memory& memory) : writer_(memory) {}

  void Merge(std::string_view metadata, std::string_view rest, const Shredded& shredded,
             uint64_t row, StructBuilder& out) {
    writer_.Start(metadata_ = metadata);
    if (metadata.empty() || !Append(rest, shredded, row)) writer_.AppendNull();
    writer_.Finish(out);
  }

 private:
  // These return false, having appended nothing, if the value is missing.
  bool Append(std::string_view value) {
    if (!value.empty()) writer_.AppendEncoded(metadata_, value);
    return !value.empty();
  }

  bool Append(std::string_view rest, const Shredded& shredded, uint64_t row) {
    const auto& [field, array, members] = shredded;
    const Type& type = *field.type;
    if (!array.IsValid(row)) return Append(rest);
    if (field.extension() == kVariantExtension) {
      const std::string_view value = BytesOrEmpty(array.children[1], row);
      if (value.empty()) return Append(rest);
      writer_.AppendEncoded(array.children[0].BytesAt(row), value);
    } else if (type.id == TypeId::kStruct) {
      AppendObject(rest, shredded, row);
    } else if (type.id == TypeId::kList) {
      AppendArray(shredded.Child(0), {array.OffsetAt(row), array.OffsetAt(row + 1)});
    } else if (type.id == TypeId::kFixedSizeList && field.extension() != kUuidExtension) {
      AppendArray(shredded.Child(0), {row * type.size, (row + 1) * type.size});
    } else {
      writer_.AppendPrimitive(field, array, row);
    }
    return true;
  }

  bool AppendMember(const Shredded& member, uint64_t row) {
    if (member.members == Members::kBare) return Append({}, member, row);
    const Type& wrapper = *member.field.type;
    const auto value = wrapper.FindChild("value");
    const auto typed = wrapper.FindChild("typed_value");
    if (wrapper.id != TypeId::kStruct || (value && !wrapper.children[*value].type->is_text())) {
      throw CorruptError("{} is not a shredded variant", ToString(wrapper));
    }
    if (!member.array.IsValid(row)) return false;
    const std::string_view rest = value ? BytesOrEmpty(member.array.children[*value], row) : "";
    return typed ? Append(rest, member.Child(*typed), row) : Append(rest);
  }

  void AppendObject(std::string_view rest, const Shredded& object, uint64_t row) {
    const auto start = writer_.mark();
    for (size_t i = 0; i < object.array.children.size(); ++i) {
      const auto own = writer_.mark();
      const Shredded member = object.Child(i);
      if (AppendMember(member, row)) writer_.EndField(own, member.field.name);
    }
    if (!rest.empty()) writer_.AppendFieldsOf(metadata_, rest);
    writer_.EndObject(start);
  }

  void AppendArray(Shredded elements, RowRange rows) {
    if (IsWrapper(*elements.field.type)) elements.members = Members::kWrapped;
    const auto start = writer_.mark();
    for (uint64_t row = rows.begin; row < rows.end; ++row) {
      const auto own = writer_.mark();
      if (!AppendMember(elements, row)) writer_.AppendNull();
      writer_.EndElement(own);
    }
    writer_.EndArray(start);
  }

  VariantWriter writer_;
  std::string_view metadata_;
};

class ShreddedNode final : public Node {
 public:
  ShreddedNode(NodePtr core, Field field, NodePtr shredded, Members members)
      : Node(core->dtype(), core->length()),
        core_(std::move(core)),
        field_(std::move(field)),
        shredded_(std::move(shredded)),
        members_(members) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const Array core = ReadArray(reads, *core_, rows);
    const Array shredded = ReadArray(reads, *shredded_, rows, field_.type);
    Merger merger(reads.memory());
    for (uint64_t row = 0; row < rows.size(); ++row) {
      merger.Merge(core.IsValid(row) ? core.children[0].BytesAt(row) : "",
                   BytesOrEmpty(core.children[1], row), {field_, shredded, members_}, row,
                   out.As<StructBuilder>());
    }
    out.ApplyValidity(core.CopyValidity(reads.memory()));
  }

  NodePtr core_;
  Field field_;
  NodePtr shredded_;
  Members members_;
};

// Takes the shredded part, if `field` of the metadata holds its dtype.
NodePtr WithShredded(ArrayParser& in, NodePtr core, uint32_t field, Members members) {
  const Message metadata = in.metadata();
  if (!metadata.Has(field)) return core;
  Field stored = ParseDTypeMessage(metadata.Blob(field));
  if (const auto unknown = UnknownDType(stored)) {
    throw UnsupportedError("{} is not supported", *unknown);
  }
  NodePtr shredded = in.NextChild("shredded", DType::Of(stored), in.length());
  return std::make_shared<ShreddedNode>(std::move(core), std::move(stored), std::move(shredded),
                                        members);
}

}  // namespace

template <>
NodePtr Parse<"vortex.parquet.variant">(ArrayParser& in) {
  in.RequireType(IsVariantStorage(in.type()));
  const Message metadata = in.metadata();
  const bool has_values = metadata.Number(1) != 0;
  in.Require(has_values || metadata.Has(2), "has no values");
  NodePtr validity = in.NextValidity(has_values && metadata.Has(2) ? 3 : 2);
  const TypePtr& binary = MakeType(TypeId::kBinaryView);
  NodePtr keys = in.NextChild("metadata", {binary}, in.length());
  NodePtr values = has_values
                       ? in.NextChild("values", {binary, metadata.Number(3) != 0}, in.length())
                       : MakeAllNull(binary, in.length());
  NodePtr core = MakeStruct(in.dtype(), in.length(), {std::move(keys), std::move(values)});
  return WithShredded(in, WithValidity(std::move(core), std::move(validity)), 2, Members::kWrapped);
}

template <>
NodePtr Parse<"vortex.variant">(ArrayParser& in) {
  in.RequireType(IsVariantStorage(in.type()));
  return WithShredded(in, in.NextChild("core", in.dtype(), in.length()), 1, Members::kBare);
}

}  // namespace wimble::vortex
