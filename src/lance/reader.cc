#include "lance/reader.h"

#include "array/convert.h"
#include "array/schema_codec.h"
#include "lance/column.h"
#include "lance/zone_maps.h"

namespace wimble::lance {
namespace {

struct OpenedColumn {
  std::shared_ptr<const Column> column;
  uint64_t footprint;

  uint64_t size_bytes() const { return footprint; }
};

// Parsed pages take several times the room of their messages.
uint64_t Footprint(const Container& container, const SchemaField& field) {
  uint64_t size = 512 + (field.column ? 6 * container.ColumnMetadataSize(*field.column) : 0);
  for (const SchemaField& child : field.children) size += Footprint(container, child);
  return size;
}

// Another writer's file lists its dictionaries' categories nowhere but in its pages.
TypePtr ReadCategories(const Container& container, Type columns, Memory& memory) {
  for (size_t i = 0; i < columns.children.size(); ++i) {
    try {
      columns.children[i].type =
          TypeWithCategories(container, container.schema().fields[i], memory);
    } catch (const Error& error) {
      // A column that cannot be read says so when it is, and leaves the others usable.
      if (error.code() == ErrorCode::kStorage || error.code() == ErrorCode::kLimit) throw;
    }
  }
  return MakeType(std::move(columns));
}

}  // namespace

Reader::Reader(Context& context, std::shared_ptr<const Container> container)
    : container_(std::move(container)),
      schema_(container_->schema().ToArrow()),
      columns_(context.cache()) {
  const std::optional<Additions>& additions = container_->additions();
  if (!additions) schema_.type = ReadCategories(*container_, *schema_.type, context.memory());
  if (!additions || additions->exact_schema.empty()) return;
  Schema exact = DecodeSchema(AsBytes(additions->exact_schema), context.memory());
  if (exact.type->id != TypeId::kStruct || !CanConvert(*schema_.type, *exact.type)) {
    throw CorruptError("the Arrow schema does not match the file's own");
  }
  schema_ = std::move(exact);
}

std::shared_ptr<const Column> Reader::OpenColumn(size_t index) const {
  const SchemaField& field = container_->schema().fields[index];
  const auto open = [&] {
    return OpenedColumn{WithZones(MakeColumn(container_, field), container_, field),
                        Footprint(*container_, field)};
  };
  return columns_.Get({index}, Reuse::kLater, open)->column;
}

}  // namespace wimble::lance
