// Zone maps: data, and a table with statistics for each stretch of so many rows. The table is a
// struct whose dtype is not stored, but follows from the list of statistics and the data's dtype.
//
//   children       data, the table
//   vortex.zoned   metadata: a version byte, then 1 rows in a zone, 2 for each aggregate:
//                  {1 ID, 2 options}
//   vortex.stats   metadata: u32 rows in a zone, then a bit for each statistic. The older form.

#include <algorithm>

#include "vortex/layouts/layout.h"
#include "vortex/layouts/wire.h"
#include "vortex/layouts/zone_bounds.h"

namespace wimble::vortex {
namespace {

constexpr uint8_t kZonedVersion = 1;
constexpr std::string_view kSkipNaNs = "\x08\x01";

enum LegacyStatistic : uint8_t {
  kConstant,
  kSorted,
  kStrictlySorted,
  kMax,
  kMin,
  kSum,
  kNullCount,
  kPlainSize,
  kNanCount,
  kLegacyStatistics,
};

// The table's fields, as they are worked out. Those that we use are named for Zones' members.
class TableSchema {
 public:
  explicit TableSchema(const Field& data) : data_(data), type_(*data.type) {}

  void AddBound(std::string name) {
    if (HasBounds()) Add(std::move(name), data_.type);
  }
  void AddLegacyBound(std::string name) {
    AddBound(std::move(name));
    if (HasBounds()) fields_.push_back({"truncated", MakeType(TypeId::kBool), false});
  }
  void AddBoundedMax() {
    if (!HasBounds()) return;
    Add("bounded_max",
        MakeStructType({{"bound", data_.type}, {"unknown", MakeType(TypeId::kBool), false}}));
  }
  void AddSum() {
    if (type_.is_decimal()) {
      const int32_t precision = std::min(76, type_.precision + 10);
      Add("sum", MakeDecimalType(TypeId::kDecimal256, precision, type_.scale));
    } else if (const auto number = type_.number()) {
      Add("sum", MakeNumberType({number->kind, sizeof(uint64_t)}));
    } else if (type_.id == TypeId::kBool) {
      AddCount("sum");
    }
  }
  void AddNanCount() {
    if (type_.is_float()) AddCount("nan_count");
  }
  void AddCount(std::string name) { Add(std::move(name), MakeType(TypeId::kUInt64)); }
  void Add(std::string name, TypePtr type) {
    fields_.push_back({std::move(name), std::move(type)});
  }

  Field Finish() { return MakeSchema(std::move(fields_)); }

 private:
  bool HasBounds() const { return IsOrdered(type_) || data_.extension() == kUuidExtension; }

  const Field& data_;
  const Type& type_;
  std::vector<Field> fields_;
};

// Nothing if an aggregate is unknown, since the table's dtype is then.
std::optional<Field> ZonedTableSchema(const Field& data, const Message& metadata) {
  TableSchema schema(data);
  for (const Bytes bytes : metadata.Blobs(2)) {
    const Message aggregate(bytes);
    const std::string_view id = AsText(aggregate.Blob(1));
    if (id == "vortex.min" || id == "vortex.bounded_min") {
      schema.AddBound("min");
    } else if (id == "vortex.max") {
      schema.AddBound("max");
    } else if (id == "vortex.bounded_max") {
      schema.AddBoundedMax();
    } else if (id == "vortex.null_count") {
      schema.AddCount("null_count");
    } else if (id == "vortex.nan_count") {
      schema.AddNanCount();
    } else if (id == "vortex.sum") {
      schema.AddSum();
    } else if (id == "vortex.uncompressed_size_in_bytes") {
      schema.AddCount("plain_size");
    } else {
      return std::nullopt;
    }
  }
  return schema.Finish();
}

std::optional<Field> LegacyTableSchema(const Field& data, Bytes bits) {
  TableSchema schema(data);
  for (size_t bit = 0; bit < 8 * bits.size(); ++bit) {
    if (!GetBit(bits.data(), bit)) continue;
    if (bit >= kLegacyStatistics) return std::nullopt;
    if (bit < kMax) schema.Add("flag", MakeType(TypeId::kBool));
    if (bit == kMax || bit == kMin) schema.AddLegacyBound(bit == kMax ? "max" : "min");
    if (bit == kSum) schema.AddSum();
    if (bit == kNullCount) schema.AddCount("null_count");
    if (bit == kPlainSize) schema.AddCount("plain_size");
    if (bit == kNanCount) schema.AddNanCount();
  }
  return schema.Finish();
}

class ZonedLayout final : public WrappingLayout {
 public:
  ZonedLayout(const LayoutParser& in, const LayoutPtr& data, LayoutPtr table, uint64_t zone_rows)
      : WrappingLayout(data->node(), data),
        id_(in.id()),
        table_(std::move(table)),
        zone_rows_(zone_rows),
        memo_(in.file()) {}

  LayoutPtr Child(size_t index) const override { return inner().Child(index); }

  bool has_zones() const override { return true; }

  std::shared_ptr<const Zones> LoadZones(ReadSet& reads) const override {
    try {
      return memo_.Get(reads, 0, [&] {
        const Node& node = *table_->node();
        table_->Plan(node.all_rows(), reads);
        reads.Fetch();
        return ToZones(ReadArray(reads, node, node.all_rows()), reads.memory());
      });
    } catch (const UnsupportedError&) {
      return nullptr;
    }
  }

  Outline Describe(ReadSet& reads) const override {
    Outline outline = DescribeChildren(reads, id_, {{{"data", &inner()}}});
    outline.own_bytes = table_->Describe(reads).TotalBytes();
    return outline;
  }

 private:
  Zones ToZones(const Array& table, Memory& memory) const {
    const auto field = [&](std::string_view name) -> std::optional<Array> {
      const auto index = table.type->FindChild(name);
      return index ? std::optional(StructField(table, *index, memory)) : std::nullopt;
    };
    Zones zones{row_count(),  zone_rows_,          field("min"),
                field("max"), field("null_count"), field("nan_count")};
    if (const auto bounded = field("bounded_max")) {
      zones.max = StructField(*bounded, 0, memory);
      Bitmap known = zones.max->CopyValidity(memory).value_or(Bitmap(memory, table.length, true));
      known.AndNot(Bitmap(memory, bounded->children[1].values.data(), table.length));
      zones.max->validity = known.Finish();
    }
    KeepSoundBounds(zones, memory);
    return zones;
  }

  std::string_view id_;
  LayoutPtr table_;
  uint64_t zone_rows_;
  Memo memo_;
};

// A map that cannot be used leaves the data to be read without it.
LayoutPtr MakeZoned(const LayoutParser& in, uint64_t zone_rows,
                    const std::optional<Field>& schema) {
  LayoutPtr data = in.Child(0, in.field());
  if (!schema || zone_rows == 0 || data->row_count() == 0) return data;
  try {
    return std::make_shared<ZonedLayout>(
        in, data, in.Child(1, *schema, CeilDiv(data->row_count(), zone_rows)), zone_rows);
  } catch (const UnsupportedError&) {
    return data;
  }
}

std::string ZonedMetadata(const Type& type, const wire::ZoneMapSpec& spec) {
  MessageWriter metadata;
  metadata.Number(1, spec.zone_rows);
  const auto add = [&](std::string_view id, std::string_view options) {
    MessageWriter aggregate;
    aggregate.Blob(1, id);
    if (!options.empty()) aggregate.Blob(2, options);
    metadata.Blob(2, aggregate.Finish());
  };
  if (spec.bounds) {
    std::string limit(sizeof(uint64_t), '\0');
    StoreAt(limit.data(), wire::kZoneBoundSize);
    add(type.is_text() ? "vortex.bounded_max" : "vortex.max", type.is_text() ? limit : kSkipNaNs);
    add(type.is_text() ? "vortex.bounded_min" : "vortex.min", type.is_text() ? limit : kSkipNaNs);
    if (type.is_float()) add("vortex.nan_count", "");
  }
  add("vortex.null_count", "");
  return static_cast<char>(kZonedVersion) + metadata.Finish();
}

std::string LegacyMetadata(const Type& type, const wire::ZoneMapSpec& spec) {
  uint16_t bits = 1 << kNullCount;
  if (spec.bounds) bits |= 1 << kMax | 1 << kMin | (type.is_float() ? 1 << kNanCount : 0);
  std::string metadata(sizeof spec.zone_rows + sizeof bits, '\0');
  StoreAt(metadata.data(), spec.zone_rows);
  StoreAt(metadata.data() + sizeof spec.zone_rows, bits);
  return metadata;
}

}  // namespace

LayoutPtr ParseZoned(const LayoutParser& in) {
  ByteReader bytes(in.metadata(), "a zone map's metadata");
  if (bytes.Read<uint8_t>() != kZonedVersion) return in.Child(0, in.field());
  const Message metadata(bytes.Take(bytes.remaining()));
  return MakeZoned(in, metadata.Number(1), ZonedTableSchema(in.field(), metadata));
}

LayoutPtr ParseLegacyZoned(const LayoutParser& in) {
  ByteReader bytes(in.metadata(), "a zone map's metadata");
  const auto zone_rows = bytes.Read<uint32_t>();
  return MakeZoned(in, zone_rows, LegacyTableSchema(in.field(), bytes.Take(bytes.remaining())));
}

LayoutSpec wire::ZonedLayout(LayoutSpec data, LayoutSpec zone_table, const Type& type,
                             ZoneMapSpec spec) {
  LayoutSpec layout{spec.legacy ? "vortex.stats" : "vortex.zoned", data.row_count,
                    spec.legacy ? LegacyMetadata(type, spec) : ZonedMetadata(type, spec)};
  layout.children.push_back(std::move(data));
  layout.children.push_back(std::move(zone_table));
  return layout;
}

}  // namespace wimble::vortex
