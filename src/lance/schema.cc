#include "lance/schema.h"

#include <algorithm>
#include <unordered_map>

#include "array/utf8.h"
#include "lance/framing.h"
#include "lance/logical_type.h"

namespace wimble::lance {
namespace {

enum ListField : uint8_t { kFields = 1, kSchemaMetadata = 5 };
enum FieldField : uint8_t {
  kKind = 1,
  kName = 2,
  kId = 3,
  kParentId = 4,
  kLogicalType = 5,
  kNullable = 6,
  kLegacyDictionary = 8,
  kExtensionName = 9,
  kMetadata = 10,
  kInPrimaryKey = 12,
  kPrimaryKeyPosition = 13,
  kClusteringKeyPosition = 15,
};

constexpr int32_t kNoParent = -1;

std::string TextOf(const Message& message, uint32_t field) {
  const Bytes text = message.Blob(field);
  if (!IsUtf8(text) || std::find(text.begin(), text.end(), 0) != text.end()) {
    throw CorruptError("a name in the schema is not text");
  }
  return std::string(AsText(text));
}

Metadata ParseMetadata(const Message& message, uint32_t field) {
  Metadata metadata;
  for (const Bytes bytes : message.Blobs(field)) {
    const Message entry(bytes);
    metadata.emplace_back(AsText(entry.Blob(EntryFields::kKey)),
                          AsText(entry.Blob(EntryFields::kValue)));
  }
  return metadata;
}

void WriteMetadata(const Metadata& metadata, uint32_t field, MessageWriter& out) {
  for (const auto& [key, value] : metadata) {
    // Other readers refuse the whole schema over such a key.
    if (!IsUtf8(AsBytes(key))) continue;
    out.Blob(
        field,
        MessageWriter().Blob(EntryFields::kKey, key).Blob(EntryFields::kValue, value).Finish());
  }
}

std::vector<Field> ArrowFields(const std::vector<SchemaField>& fields) {
  std::vector<Field> arrow;
  arrow.reserve(fields.size());
  for (const SchemaField& field : fields) arrow.push_back(field.arrow);
  return arrow;
}

// Other negative IDs are those of hidden columns, such as row IDs.
constexpr int32_t kNoId = -1;

class FieldParser {
 public:
  explicit FieldParser(const Message& list) {
    int32_t last_id = kNoParent;
    for (const Bytes bytes : list.Blobs(kFields)) {
      Message message(bytes);
      const auto id = static_cast<int32_t>(message.Number(kId));
      // The parts of a blob's descriptor have no IDs, and follow their struct.
      const auto parent = id == kNoId ? last_id : static_cast<int32_t>(message.Number(kParentId));
      const auto siblings = children_.find(parent);
      if (siblings == children_.end()) throw CorruptError("field {} comes before its parent", id);
      siblings->second.push_back(std::move(message));
      if (id == kNoId) continue;
      if (!children_.try_emplace(id).second) throw CorruptError("two fields have the ID {}", id);
      last_id = id;
    }
  }

  std::vector<SchemaField> ChildrenOf(int32_t parent, size_t depth) const {
    CheckTypeDepth(depth);
    std::vector<SchemaField> fields;
    for (const Message& message : children_.at(parent)) fields.push_back(Parse(message, depth));
    return fields;
  }

 private:
  SchemaField Parse(const Message& message, size_t depth) const {
    SchemaField field{
        .id = static_cast<int32_t>(message.Number(kId)),
        .arrow = {TextOf(message, kName), nullptr, message.Number(kNullable) != 0,
                  ParseMetadata(message, kMetadata)},
        .in_primary_key = message.Number(kInPrimaryKey) != 0,
        .primary_key_position = static_cast<uint32_t>(message.Number(kPrimaryKeyPosition)),
        .clustering_key_position = static_cast<uint32_t>(message.Number(kClusteringKeyPosition)),
        .unknown =
            message.FieldsOtherThan({kKind, kName, kId, kParentId, kLogicalType, kNullable,
                                     kLegacyDictionary, kExtensionName, kMetadata, kInPrimaryKey,
                                     kPrimaryKeyPosition, kClusteringKeyPosition})};
    if (field.id != kNoId) field.children = ChildrenOf(field.id, depth + 1);
    const std::string logical_type = TextOf(message, kLogicalType);
    field.arrow.type = WithErrorContext(
        [&] { return Format("field '{}'", field.arrow.name); },
        [&] { return ParseLogicalType(logical_type, ArrowFields(field.children)); });
    const std::string extension =
        logical_type == "json" ? "lance.json" : TextOf(message, kExtensionName);
    if (!extension.empty() && field.arrow.extension().empty()) {
      field.arrow.metadata.emplace_back("ARROW:extension:name", extension);
    }
    return field;
  }

  std::unordered_map<int32_t, std::vector<Message>> children_{{kNoParent, {}}};
};

void WriteField(const SchemaField& field, int32_t parent, MessageWriter& out) {
  MessageWriter message;
  message.Blob(kName, field.arrow.name)
      .Number(kId, int64_t{field.id})
      .Number(kParentId, int64_t{parent})
      .Blob(kLogicalType, LogicalType(field.arrow))
      .Number(kNullable, field.arrow.nullable ? 1 : 0);
  WriteMetadata(field.arrow.metadata, kMetadata, message);
  message.Number(kInPrimaryKey, field.in_primary_key ? 1 : 0)
      .Number(kPrimaryKeyPosition, field.primary_key_position)
      .Number(kClusteringKeyPosition, field.clustering_key_position)
      .Raw(field.unknown);
  out.Blob(kFields, message.Finish());
  for (const SchemaField& child : field.children) WriteField(child, field.id, out);
}

void AssignColumns(SchemaField& field, Version version, uint32_t& next) {
  const bool is_whole =
      !HasChildFields(*field.arrow.type) || field.is_packed_struct() || field.is_blob();
  const bool has_own = is_whole || field.children.empty() || version == Version::k2_0;
  field.column = has_own ? std::optional(next++) : std::nullopt;
  if (is_whole) return;
  for (SchemaField& child : field.children) AssignColumns(child, version, next);
}

std::optional<std::string_view> FindKey(const Field& field, std::string_view wanted) {
  for (const auto& [key, value] : field.metadata) {
    if (key == wanted) return value;
  }
  return std::nullopt;
}

bool IsTrue(std::optional<std::string_view> text) {
  std::string lower(text.value_or(""));
  for (char& c : lower) c |= 'a' - 'A';
  return lower == "true" || lower == "1" || lower == "yes" || lower == "y" || lower == "on";
}

}  // namespace

bool SchemaField::is_packed_struct() const {
  return arrow.type->id == TypeId::kStruct &&
         (IsTrue(EncodingHint(arrow, "packed")) || IsTrue(FindKey(arrow, "packed")));
}

bool SchemaField::is_blob() const {
  return EncodingHint(arrow, "blob").has_value() || arrow.extension() == "lance.blob.v2";
}

Schema FieldList::ToArrow() const { return MakeSchema(ArrowFields(fields), metadata); }

FieldList ParseFieldList(const Message& message) {
  return {FieldParser(message).ChildrenOf(kNoParent, 0), ParseMetadata(message, kSchemaMetadata)};
}

void WriteFieldList(const FieldList& list, MessageWriter& out) {
  for (const SchemaField& field : list.fields) WriteField(field, kNoParent, out);
  WriteMetadata(list.metadata, kSchemaMetadata, out);
}

SchemaField NumberField(const Field& field, int32_t& next_id) {
  SchemaField numbered{.id = next_id++, .arrow = field};
  if (HasChildFields(*field.type)) {
    for (const Field& child : field.type->children) {
      numbered.children.push_back(NumberField(child, next_id));
    }
  }
  numbered.arrow.type = ParseLogicalType(LogicalType(field), ArrowFields(numbered.children));
  return numbered;
}

FieldList NumberFields(const Schema& schema) {
  FieldList list{.metadata = schema.metadata};
  int32_t next_id = 0;
  for (const Field& field : schema.type->children) {
    list.fields.push_back(WithErrorContext([&] { return Format("column '{}'", field.name); },
                                           [&] { return NumberField(field, next_id); }));
  }
  return list;
}

uint32_t AssignColumns(std::span<SchemaField> fields, Version version) {
  uint32_t next = 0;
  for (SchemaField& field : fields) AssignColumns(field, version, next);
  return next;
}

std::optional<std::string_view> EncodingHint(const Field& field, std::string_view key) {
  if (field.metadata.empty()) return std::nullopt;
  return FindKey(field, Format("lance-encoding:{}", key));
}

}  // namespace wimble::lance
