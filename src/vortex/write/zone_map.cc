#include "vortex/write/zone_map.h"

#include "vortex/scalar.h"
#include "write/canonical.h"
#include "write/values.h"

namespace wimble::vortex {
namespace {

static_assert(kZoneBoundSize == wire::kZoneBoundSize);

Array BoolArray(Bitmap bits) {
  const uint64_t length = bits.size();
  return {.type = MakeType(TypeId::kBool), .length = length, .values = bits.Finish()};
}

// Collects the fields of a struct array.
class StructParts {
 public:
  void Add(std::string name, Array array, bool nullable = true) {
    fields_.push_back({.name = std::move(name), .type = array.type, .nullable = nullable});
    arrays_.push_back(std::move(array));
  }
  Array Finish() {
    const uint64_t length = arrays_[0].length;
    return {.type = MakeStructType(std::move(fields_)),
            .length = length,
            .children = std::move(arrays_)};
  }

 private:
  std::vector<Field> fields_;
  std::vector<Array> arrays_;
};

// Null if the zone has no value, and `unknown` if it has one that no bound fits.
Array BoundedMax(Array bounds, Bitmap is_cut) {
  Bitmap has_value(is_cut.memory(), is_cut.size(), true);
  if (Validity has_bound = bounds.CopyValidity(is_cut.memory())) {
    is_cut.AndNot(*has_bound);
    has_value = std::move(*has_bound);
    has_value.Or(is_cut);
  } else {
    is_cut.Fill(0, is_cut.size(), false);
  }
  StructParts parts;
  parts.Add("bound", std::move(bounds));
  parts.Add("unknown", BoolArray(std::move(is_cut)), false);
  Array array = parts.Finish();
  array.validity = has_value.Finish();
  return array;
}

}  // namespace

ZoneMapBuilder::ZoneMapBuilder(const Field& stored, const Permissions& permissions, Memory& memory)
    : type_(stored.type),
      spec_{.legacy = !permissions.HasLayout("vortex.zoned"),
            .zone_rows = kZoneRows,
            .bounds = stored.extension().empty() && HasBounds(*type_)},
      has_scalars_(type_->id != TypeId::kFloat16 || permissions.Has(Form::kFloat16Scalar)),
      memory_(memory),
      null_counts_(memory),
      nan_counts_(memory) {
  if (type_->is_text()) type_ = MakeType(type_->is_utf8() ? TypeId::kString : TypeId::kBinary);
  if (spec_.bounds) bounds_.emplace(type_, memory);
}

void ZoneMapBuilder::Add(const Summary& summary) {
  whole_.Merge(summary);
  zone_.Merge(summary);
  if (zone_.row_count == kZoneRows) CloseZone();
}

void ZoneMapBuilder::CloseZone() {
  if (bounds_) bounds_->Add(zone_);
  null_counts_.Push(zone_.null_count);
  if (type_->is_float()) nan_counts_.Push(zone_.nan_count);
  zone_ = {};
}

ZoneMapBuilder::Table ZoneMapBuilder::FinishTable() {
  if (zone_.row_count != 0) CloseZone();
  StructParts parts;
  if (bounds_) {
    Array max = bounds_->max->Finish();
    const bool wrapped = type_->is_text() && !spec_.legacy;
    parts.Add("max", wrapped ? BoundedMax(max, std::move(bounds_->max_is_cut)) : max);
    if (spec_.legacy)
      parts.Add("max_is_truncated", BoolArray(std::move(bounds_->max_is_cut)), false);
    parts.Add("min", bounds_->min->Finish());
    if (spec_.legacy)
      parts.Add("min_is_truncated", BoolArray(std::move(bounds_->min_is_cut)), false);
  }
  if (spec_.legacy) parts.Add("null_count", NumberArray(std::move(null_counts_)));
  if (type_->is_float()) parts.Add("nan_count", NumberArray(std::move(nan_counts_)));
  if (!spec_.legacy) parts.Add("null_count", NumberArray(std::move(null_counts_)));
  const Array table = parts.Finish();
  const Field field{.type = table.type, .nullable = false};
  const ArrayPart all{&table, {0, table.length}};
  return {field, MakeCanonical(field, {&all, 1}, std::nullopt, memory_)};
}

FieldStatistics ZoneMapBuilder::Statistics() const {
  FieldStatistics statistics{.exact = !type_->is_text(), .null_count = whole_.null_count};
  if (type_->is_float()) statistics.nan_count = whole_.nan_count;
  if (!spec_.bounds || !has_scalars_) return statistics;
  ZoneBounds bounds(type_, memory_);
  bounds.Add(whole_);
  const auto serialize = [](const Array& bound) {
    return bound.IsValid(0) ? std::optional(SerializeScalar(bound, 0)) : std::nullopt;
  };
  statistics.min = serialize(bounds.min->Finish());
  statistics.max = serialize(bounds.max->Finish());
  return statistics;
}

}  // namespace wimble::vortex
