#include "table/write/new_fields.h"

#include <algorithm>

#include "base/parse_number.h"
#include "lance/write/stored_schema.h"
#include "table/blob/blob_writer.h"
#include "table/read/table_scanner.h"

namespace wimble::table {
namespace {

constexpr std::string_view kOldBlobKey = "lance-encoding:blob";

void NameExtension(Field& field, std::string_view name) {
  std::erase_if(field.metadata,
                [](const auto& entry) { return entry.first.starts_with("ARROW:extension:"); });
  if (name.empty()) return;
  field.metadata.emplace_back("ARROW:extension:name", name);
  field.metadata.emplace_back("ARROW:extension:metadata", "");
}

// The field and its descendants, after `edit`, which returns whether to go deeper.
Field EditArrowField(Field field, FunctionRef<bool(Field&)> edit) {
  if (!edit(field) || field.type->children.empty()) return field;
  Type type = *field.type;
  for (Field& child : type.children) child = EditArrowField(std::move(child), edit);
  field.type = MakeType(std::move(type));
  return field;
}

// Leaves every blob in the older form, which is the one that StoredSchema knows.
bool PrepareForStoring(Field& field, lance::Version version) {
  const TypeId id = field.type->id;
  if (id >= TypeId::kMonthInterval && id <= TypeId::kMonthDayNanoInterval) {
    throw UnsupportedError("a table cannot hold {}", ToString(*field.type));
  }
  if (field.extension() == "arrow.json") {
    field.type = MakeType(TypeId::kLargeBinary);
    NameExtension(field, "lance.json");
  } else if (field.extension() == kBlobExtension) {
    if (version < lance::Version::k2_2) {
      throw InvalidArgumentError("blob_field needs data_storage_version 2.2");
    }
    field.type = MakeType(TypeId::kLargeBinary);
    NameExtension(field, "");
    field.metadata.emplace_back(kOldBlobKey, "true");
  } else if (SchemaField{.arrow = field}.is_blob() && IsDescriptorType(*field.type)) {
    throw InvalidArgumentError(
        "it holds descriptors, not blobs; scan with blob_handling='all_binary' to copy them");
  }
  return true;
}

bool UpgradeBlob(Field& field) {
  if (!SchemaField{.arrow = field}.is_blob()) return true;
  CheckBlobThresholds(field);
  field.type = BlobValueType();
  std::erase_if(field.metadata, [](const auto& entry) { return entry.first == kOldBlobKey; });
  NameExtension(field, kBlobExtension);
  return false;
}

void CheckColumnName(const std::string& name) {
  if (name.empty()) throw InvalidArgumentError("a column's name cannot be empty");
  if (name.find('.') != std::string::npos) {
    throw InvalidArgumentError("the column name '{}' cannot hold '.', which leads into structs",
                               name);
  }
  for (const std::string_view reserved :
       {kRowIdColumn, kRowAddressColumn, kRowOffsetColumn, kCreatedAtColumn, kUpdatedAtColumn}) {
    if (name == reserved) throw InvalidArgumentError("the column name '{}' is reserved", name);
  }
}

// `may_be_key` is whether only structs that are never null lead to them.
void CheckSiblings(std::span<const SchemaField> fields, bool may_be_key) {
  std::vector<std::string_view> names;
  for (const SchemaField& field : fields) {
    names.push_back(field.arrow.name);
    const bool is_required = may_be_key && !field.arrow.nullable;
    if (field.in_primary_key && (!is_required || !field.children.empty())) {
      throw InvalidArgumentError(
          "'{}' cannot be a primary key: it must not be nullable or nested, nor lie within a list "
          "or a nullable struct",
          field.arrow.name);
    }
    CheckSiblings(field.children, is_required && field.arrow.type->id == TypeId::kStruct);
  }
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end()) {
    throw InvalidArgumentError("two fields are named '{}'", *twice);
  }
}

}  // namespace

void ReadKeyMarks(SchemaField& field) {
  for (auto [key, value] : field.arrow.metadata) {
    const std::optional<uint32_t> position = ParseWholeText<uint32_t>(value);
    for (char& c : value) c |= 'a' - 'A';
    if (key == "lance-schema:unenforced-primary-key") {
      field.in_primary_key |= value == "true" || value == "1" || value == "yes";
    } else if (key == "lance-schema:unenforced-primary-key:position" && position) {
      field.in_primary_key = true;
      field.primary_key_position = *position;
    } else if (key == "lance-schema:unenforced-clustering-key:position" && position) {
      field.clustering_key_position = *position;
    }
  }
  for (SchemaField& child : field.children) ReadKeyMarks(child);
}

FieldList NewFields(const Schema& schema, const DataFormat& format, int32_t first_id) {
  const lance::Version version =
      format == DataFormat::Vortex() ? lance::Version::k2_2 : lance::ParseVersion(format.version);
  FieldList list{.metadata = schema.metadata};
  for (const Field& column : schema.type->children) {
    list.fields.push_back(WithErrorContext(
        [&] { return Format("column '{}'", column.name); },
        [&] {
          Field field =
              EditArrowField(column, [&](Field& part) { return PrepareForStoring(part, version); });
          field = lance::StoredSchema(MakeSchema({std::move(field)}), version).type->children[0];
          if (version >= lance::Version::k2_2) {
            field = EditArrowField(std::move(field), [](Field& part) { return UpgradeBlob(part); });
          }
          return lance::NumberField(field, first_id);
        }));
    ReadKeyMarks(list.fields.back());
  }
  CheckFields(list);
  return list;
}

void CheckFields(const FieldList& list) {
  for (const SchemaField& field : list.fields) CheckColumnName(field.arrow.name);
  CheckSiblings(list.fields, true);
}

}  // namespace wimble::table
