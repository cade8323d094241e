#include "table/read/presentation.h"

#include <algorithm>

#include "array/text_builder.h"
#include "codecs/jsonb.h"
#include "lance/read/page_node.h"
#include "table/blob/payloads.h"

namespace wimble::table {
namespace {

constexpr std::string_view kExtensionName = "ARROW:extension:name";
constexpr std::string_view kExtensionMetadata = "ARROW:extension:metadata";

Metadata WithoutExtension(Metadata metadata) {
  std::erase_if(metadata, [](const auto& entry) {
    return entry.first == kExtensionName || entry.first == kExtensionMetadata;
  });
  return metadata;
}

Array FetchPayloads(const Array& descriptors, const SchemaField& blob, const Table& table,
                    uint64_t fragment_id, Memory& memory) {
  PayloadSources sources(table);
  const auto builder = MakeOffsetTextBuilder(MakeType(TypeId::kLargeBinary), memory);
  for (uint64_t row = 0; row < descriptors.length; ++row) {
    if (const std::optional<BlobDescriptor> descriptor = DescriptorAt(descriptors, row)) {
      const Payload payload = sources.Of(blob, MakeAddress(fragment_id, 0))->Open(*descriptor);
      builder->AppendString(AsText(payload.Read({0, payload.size()}, memory).bytes()));
    } else {
      builder->AppendNulls(1);
    }
  }
  return builder->Finish();
}

}  // namespace

PresentedField::PresentedField(const Table& table, const SchemaField& declared,
                               Presentation presentation)
    : declared_(&declared), stored_(declared), result_(declared.arrow) {
  if (declared.is_blob()) {
    if (presentation.blobs) PresentBlob(table, *presentation.blobs);
  } else if (result_.extension() == "lance.json" && result_.type->id == TypeId::kLargeBinary) {
    if (presentation.keep_jsonb) return;
    change_ = Change::kJsonToText;
    result_.type = MakeType(TypeId::kString);
    result_.metadata = WithoutExtension(std::move(result_.metadata));
    result_.metadata.emplace_back(kExtensionName, "arrow.json");
    result_.metadata.emplace_back(kExtensionMetadata, "");
  } else if (!declared.children.empty()) {
    Type stored = *result_.type;
    Type result = stored;
    for (size_t i = 0; i < declared.children.size(); ++i) {
      const PresentedField& child =
          children_.emplace_back(table, declared.children[i], presentation);
      stored_.children[i] = child.stored_;
      stored.children[i] = child.stored_.arrow;
      result.children[i] = child.result_;
      if (child.change_ != Change::kNone) change_ = Change::kInChildren;
    }
    stored_.arrow.type = MakeType(std::move(stored));
    result_.type = MakeType(std::move(result));
    if (change_ == Change::kNone) children_.clear();
  }
}

void PresentedField::PresentBlob(const Table& table, BlobHandling handling) {
  stored_.children.clear();
  if (!IsBlobV2(*declared_) &&
      table.manifest().format !=
          DataFormat::Vortex()) {  // The pages of the older kind give either form.
    stored_.arrow.type = handling == BlobHandling::kPayloads ? MakeType(TypeId::kLargeBinary)
                                                             : lance::BlobDescriptorType();
    result_ = stored_.arrow;
    return;
  }
  stored_.arrow = DescriptorField(*declared_).arrow;
  if (handling == BlobHandling::kPayloads) {
    change_ = Change::kFetchPayloads;
    result_.type = MakeType(TypeId::kLargeBinary);
    result_.metadata = WithoutExtension(std::move(result_.metadata));
  } else {
    result_ = stored_.arrow;
  }
}

bool PresentedField::converts_json() const {
  return change_ == Change::kJsonToText ||
         std::ranges::any_of(children_, &PresentedField::converts_json);
}

ColumnPtr PresentedField::Present(ColumnPtr column, const Table& table,
                                  uint64_t fragment_id) const {
  if (change_ == Change::kNone) return column;
  const auto apply = [this, &table, fragment_id](const Array& values, Memory& memory) {
    return Present(values, table, fragment_id, memory);
  };
  const auto child = [this, &table, fragment_id, column](size_t index) -> ColumnPtr {
    ColumnPtr own = index < children_.size() ? column->Child(index) : nullptr;
    return own ? children_[index].Present(std::move(own), table, fragment_id) : nullptr;
  };
  return DerivedColumn({std::move(column), PlainType(stored_.arrow.type), apply, child});
}

Array PresentedField::Present(Array values, const Table& table, uint64_t fragment_id,
                              Memory& memory) const {
  if (change_ == Change::kJsonToText) return JsonbToText(values, memory);
  if (change_ == Change::kFetchPayloads) {
    return FetchPayloads(values, *declared_, table, fragment_id, memory);
  }
  const bool is_struct = values.type->id == TypeId::kStruct;
  for (size_t i = 0; i < children_.size(); ++i) {
    if (children_[i].change_ == Change::kNone) continue;
    values.children[i] =
        children_[i].Present(is_struct ? StructField(values, i, memory) : values.children[i], table,
                             fragment_id, memory);
  }
  values.type = PlainType(result_.type);
  return values;
}

}  // namespace wimble::table
