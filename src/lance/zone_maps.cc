#include "lance/zone_maps.h"

#include <algorithm>

#include "array/row_bytes.h"
#include "write/values.h"
#include "write/zone_bounds.h"

namespace wimble::lance {
namespace {

enum ZonesField : uint8_t { kRowsPerZone = 1, kMin, kMax, kNullCounts, kNanCounts };

TypePtr BoundsType(const Type& stored) {
  if (stored.id == TypeId::kDictionary) return BoundsType(*stored.children[1].type);
  if (!stored.is_text()) return MakeType(stored);
  return MakeType(stored.is_utf8() ? TypeId::kString : TypeId::kBinary);
}

Zones DecodeZones(Bytes bytes, const TypePtr& type, uint64_t row_count, Memory& memory) {
  const Message message(bytes);
  Zones zones{row_count, message.Number(kRowsPerZone)};
  if (zones.zone_rows == 0) throw CorruptError("a zone map is damaged");
  const auto counts = [&](uint32_t field) -> std::optional<Array> {
    const std::vector<uint64_t> numbers = message.Numbers(field);
    if (numbers.size() != zones.count()) throw CorruptError("a zone map is damaged");
    Vec<uint64_t> copy(memory);
    copy.Append(numbers);
    return NumberArray(std::move(copy));
  };
  const auto bounds = [&](uint32_t field) {
    ByteReader rows(message.Blob(field), "a zone map");
    const auto builder = MakeBuilder(type, memory);
    for (uint64_t zone = 0; zone < zones.count(); ++zone) ReadRowBytes(rows, true, *builder);
    return builder->Finish();
  };
  zones.null_count = counts(kNullCounts);
  if (type->is_float()) zones.nan_count = counts(kNanCounts);
  if (HasBounds(*type)) {
    zones.min = bounds(kMin);
    zones.max = bounds(kMax);
  }
  return zones;
}

class ZonedColumn final : public Column {
 public:
  ZonedColumn(std::shared_ptr<const Column> column, std::shared_ptr<const Container> container,
              SchemaField field)
      : column_(std::move(column)), container_(std::move(container)), field_(std::move(field)) {
    const std::vector<ZoneMap>& maps = container_->additions()->zone_maps;
    const auto found = std::partition_point(
        maps.begin(), maps.end(), [&](const ZoneMap& map) { return map.column < field_.column; });
    if (found != maps.end() && found->column == field_.column) map_ = &*found;
  }

  size_t zone_levels() const override {
    return map_ == nullptr ? 0 : map_->zones.size == 0 ? 1 : 2;
  }

  std::shared_ptr<const Zones> LoadZones(size_t level, ReadSet& reads) const override {
    const DataFile& file = container_->file();
    return file.cache().Get({level, map_->column}, Reuse::kLater, [&] {
      const Buffer fine =
          level == 0 ? Buffer() : reads.Get(file, map_->zones, {0, map_->zones.size});
      return DecodeZones(level == 0 ? AsBytes(map_->whole) : fine.bytes(),
                         BoundsType(*field_.arrow.type), container_->row_count(), reads.memory());
    });
  }

  std::shared_ptr<const Column> Child(size_t index) const override {
    std::shared_ptr<const Column> child = column_->Child(index);
    if (!child || index >= field_.children.size()) return child;
    return WithZones(std::move(child), container_, field_.children[index]);
  }

  void AddBoundaries(std::vector<uint64_t>& rows) const override { column_->AddBoundaries(rows); }
  void Plan(const Rows& rows, ReadSet& reads) const override { column_->Plan(rows, reads); }
  std::unique_ptr<Cursor> Open(ReadSet& reads) const override { return column_->Open(reads); }

 private:
  std::shared_ptr<const Column> column_;
  std::shared_ptr<const Container> container_;
  SchemaField field_;
  const ZoneMap* map_ = nullptr;
};

}  // namespace

std::string EncodeZones(std::span<const Summary> zones, uint64_t zone_rows, const Type& stored,
                        Memory& memory) {
  MessageWriter out;
  out.Number(kRowsPerZone, zone_rows);
  const TypePtr type = BoundsType(stored);
  if (HasBounds(*type)) {
    ZoneBounds bounds(type, memory);
    for (const Summary& zone : zones) bounds.Add(zone);
    for (const auto& [field, array] :
         {std::pair(kMin, bounds.min->Finish()), std::pair(kMax, bounds.max->Finish())}) {
      Vec<uint8_t> bytes(memory);
      for (uint64_t zone = 0; zone < array.length; ++zone) AppendRowBytes(array, zone, bytes);
      out.Blob(field, AsText(bytes));
    }
  }
  const auto add_counts = [&](uint32_t field, uint64_t Summary::* count) {
    std::vector<uint64_t> counts;
    for (const Summary& zone : zones) counts.push_back(zone.*count);
    out.Packed(field, counts);
  };
  add_counts(kNullCounts, &Summary::null_count);
  if (type->is_float()) add_counts(kNanCounts, &Summary::nan_count);
  return out.Finish();
}

std::shared_ptr<const Column> WithZones(std::shared_ptr<const Column> column,
                                        std::shared_ptr<const Container> container,
                                        const SchemaField& field) {
  if (!container->additions()) return column;
  return std::make_shared<ZonedColumn>(std::move(column), std::move(container), field);
}

}  // namespace wimble::lance
