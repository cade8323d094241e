#include "table/blob/blob_fields.h"

#include <algorithm>
#include <numeric>

#include "array/convert.h"
#include "array/converter.h"
#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"

namespace wimble::table {
namespace {

using ReplaceBlobArray = FunctionRef<Array(const SchemaField&, const Array&, Owners)>;

Vec<uint32_t> OwnersOfChildren(const Array& parent, Owners owners, Memory& memory) {
  Vec<uint32_t> inner(memory, parent.children[0].length, kNoOwner);
  for (uint64_t row = 0; row < parent.length; ++row) {
    if (!parent.IsValid(row)) continue;
    const RowRange range =
        parent.type->id == TypeId::kStruct ? RowRange{row, row + 1} : ElementsOf(parent, row);
    std::fill(inner.begin() + range.begin, inner.begin() + range.end, owners[row]);
  }
  return inner;
}

Array ReplaceBlobsWithin(const SchemaField& field, const Array& rows, Owners owners, Memory& memory,
                         ReplaceBlobArray replace) {
  Array plain = Convert(rows, PlainType(rows.type), memory);
  if (field.is_blob()) return replace(field, plain, owners);
  if (plain.children.size() != field.children.size()) {
    throw InvalidArgumentError("cannot convert {} to {}", ToString(*rows.type),
                               ToString(*field.arrow.type));
  }
  const Vec<uint32_t> inner = OwnersOfChildren(plain, owners, memory);
  Type type = *plain.type;
  for (size_t i = 0; i < field.children.size(); ++i) {
    if (!HasBlobs(field.children[i])) continue;
    plain.children[i] =
        ReplaceBlobsWithin(field.children[i], plain.children[i], inner, memory, replace);
    type.children[i].type = plain.children[i].type;
  }
  plain.type = MakeType(std::move(type));
  return plain;
}

}  // namespace

bool IsBlobV2(const SchemaField& field) {
  return field.arrow.type->id == TypeId::kStruct && field.arrow.extension() == kBlobExtension;
}

bool HasBlobs(const SchemaField& field) {
  return field.is_blob() ||
         std::ranges::any_of(field.children, [](const auto& child) { return HasBlobs(child); });
}

bool HasBlobs(const FieldList& list) {
  return std::ranges::any_of(list.fields, [](const auto& field) { return HasBlobs(field); });
}

const TypePtr& BlobValueType() {
  static const TypePtr kType = MakeStructType({{"data", MakeType(TypeId::kLargeBinary)},
                                               {"uri", MakeType(TypeId::kString)},
                                               {"position", MakeType(TypeId::kUInt64)},
                                               {"size", MakeType(TypeId::kUInt64)}});
  return kType;
}

const TypePtr& BlobV2DescriptorType() {
  static const TypePtr kType = MakeStructType({{"kind", MakeType(TypeId::kUInt8), false},
                                               {"position", MakeType(TypeId::kUInt64), false},
                                               {"size", MakeType(TypeId::kUInt64), false},
                                               {"blob_id", MakeType(TypeId::kUInt32), false},
                                               {"blob_uri", MakeType(TypeId::kString), false}});
  return kType;
}

SchemaField DescriptorField(const SchemaField& blob) {
  SchemaField field{
      .id = blob.id,
      .arrow = {blob.arrow.name,
                BlobV2DescriptorType(),
                blob.arrow.nullable,
                {{"lance-encoding:packed", "true"}, {"lance-encoding:blob", "true"}}}};
  for (const Field& part : field.arrow.type->children) {
    field.children.push_back({.id = -1, .arrow = part});
  }
  return field;
}

bool IsDescriptorType(const Type& type) {
  const auto has = [&](std::span<const Field> parts) {
    return std::ranges::equal(type.children, parts, [](const Field& a, const Field& b) {
      return a.name == b.name && a.type->id == b.type->id;
    });
  };
  const std::span<const Field> parts = BlobV2DescriptorType()->children;
  return type.id == TypeId::kStruct && (has(parts) || has(parts.subspan(1, 2)));
}

std::optional<BlobDescriptor> DescriptorAt(const Array& descriptors, uint64_t row) {
  if (!descriptors.IsValid(row)) return std::nullopt;
  const std::vector<Array>& parts = descriptors.children;
  if (parts.size() == 2) {
    const BlobDescriptor old{.position = parts[0].values.As<uint64_t>()[row],
                             .size = parts[1].values.As<uint64_t>()[row]};
    return old.size == 0 && old.position != 0 ? std::nullopt : std::optional(old);
  }
  const auto kind = static_cast<BlobKind>(parts[0].values.data()[row]);
  if (kind > BlobKind::kManaged) {
    throw UnsupportedError("blobs of kind {} are not supported", static_cast<int>(kind));
  }
  return BlobDescriptor{kind, parts[1].values.As<uint64_t>()[row],
                        parts[2].values.As<uint64_t>()[row], parts[3].values.As<uint32_t>()[row],
                        std::string(parts[4].BytesAt(row))};
}

Array MakeDescriptors(std::span<const BlobDescriptor> descriptors, const Bitmap& valid) {
  StructBuilder out(BlobV2DescriptorType(), valid.memory());
  const auto push = [&]<class T>(size_t part, T value) {
    *out.field(part).As<FixedBuilder>().Extend<T>(1) = value;
  };
  for (const BlobDescriptor& descriptor : descriptors) {
    push(0, descriptor.kind);
    push(1, descriptor.position);
    push(2, descriptor.size);
    push(3, descriptor.blob_id);
    out.field(4).As<TextBuilder>().AppendString(descriptor.uri);
  }
  out.AddRows(descriptors.size());
  out.ApplyValidity(valid);
  return out.Finish();
}

Array ReplaceBlobs(const SchemaField& column, const Array& rows, Memory& memory,
                   ReplaceBlobArray replace) {
  if (!HasBlobs(column)) return rows;
  Vec<uint32_t> owners(memory, rows.length);
  std::iota(owners.begin(), owners.end(), 0);
  return ReplaceBlobsWithin(column, rows, owners, memory, replace);
}

}  // namespace wimble::table
