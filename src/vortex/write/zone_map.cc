#include "vortex/write/zone_map.h"

#include <array>

#include "array/flat_builders.h"
#include "array/text_builder.h"
#include "vortex/compress/canonical.h"
#include "vortex/compress/values.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

constexpr int64_t kSecondsPerDay = 86'400;
// Within the years -9999 to 9999, in any time zone.
constexpr int64_t kFirstSecond = -377'705'023'201;
constexpr int64_t kLastSecond = 253'402'207'200;

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// At most kZoneBoundSize bytes, and whole characters.
std::string_view Prefix(std::string_view text, bool utf8) {
  if (text.size() <= wire::kZoneBoundSize) return text;
  size_t size = wire::kZoneBoundSize;
  while (utf8 && IsContinuation(text[size])) --size;
  return text.substr(0, size);
}

// The text itself if it fits, or else something short that is above all that begin as it does.
std::optional<std::string> UpperBound(std::string_view text, bool utf8) {
  std::string bound(Prefix(text, utf8));
  if (bound.size() == text.size()) return bound;
  while (!bound.empty()) {
    const auto last = static_cast<uint8_t>(bound.back());
    if (utf8 ? last != 0x7F && last != 0xBF : last != 0xFF) {
      bound.back() = static_cast<char>(last + 1);
      return bound;
    }
    while (utf8 && IsContinuation(bound.back())) bound.pop_back();
    bound.pop_back();
  }
  return std::nullopt;
}

// The magnitude's digits, counted by long division.
bool FitsDigits(const Int256& value, int32_t digits) {
  const bool negative = value.high < 0;
  auto words = LoadAt<std::array<uint64_t, 4>>(&value);
  bool carry = negative;
  for (uint64_t& word : words) {
    word = (negative ? ~word : word) + (carry ? 1 : 0);
    carry = carry && word == 0;
  }
  for (; digits > 0 && words != std::array<uint64_t, 4>{}; --digits) {
    UInt128 rest = 0;
    for (size_t i = words.size(); i-- > 0;) {
      rest = rest << 64 | words[i];
      words[i] = static_cast<uint64_t>(rest / 10);
      rest %= 10;
    }
  }
  return words == std::array<uint64_t, 4>{};
}

// Arrow does not stop a value from leaving its type's range. vortex-data fails on such a scalar.
bool IsInRange(const Int256& value, const Type& type) {
  if (type.is_decimal()) return FitsDigits(value, type.precision);
  const auto ticks = static_cast<Int128>(value.low);
  switch (type.id) {
    case TypeId::kTime32:
    case TypeId::kTime64:
      return ticks >= 0 && ticks / TicksPerSecond(type.unit) < kSecondsPerDay;
    case TypeId::kDate32:
    case TypeId::kDate64:
    case TypeId::kTimestamp:
    case TypeId::kDuration: {
      const Int128 seconds = type.id == TypeId::kDate32   ? ticks * kSecondsPerDay
                             : type.id == TypeId::kDate64 ? ticks / 1000
                                                          : ticks / TicksPerSecond(type.unit);
      return seconds > kFirstSecond && seconds < kLastSecond && ticks != INT64_MIN;
    }
    default:
      return true;
  }
}

void AppendNumber(Int256 value, Builder& out) {
  const Type& type = *out.type();
  if (type.id == TypeId::kBool) return out.As<BoolBuilder>().bits().Push(value.low != 0);
  if (!IsInRange(value, type)) return out.AppendNulls(1);
  if (type.is_float()) {
    value = VisitUnsigned(type.width(), [&]<class T>(T) -> Int128 {
      return FlipToTotalOrder(static_cast<std::make_signed_t<T>>(value.low));
    });
  }
  std::memcpy(out.As<FixedBuilder>().Extend(1), &value, type.width());
}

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

ZoneMapBuilder::Bounds::Bounds(const TypePtr& type, Memory& memory)
    : min(MakeBuilder(type, memory)),
      max(MakeBuilder(type, memory)),
      min_is_cut(memory),
      max_is_cut(memory) {}

void ZoneMapBuilder::Bounds::Add(const Summary& summary) {
  min_is_cut.Push(summary.min.text.size() > wire::kZoneBoundSize);
  max_is_cut.Push(summary.max.text.size() > wire::kZoneBoundSize);
  const Type& type = *min->type();
  if (!summary.has_extremes) {
    min->AppendNulls(1);
    max->AppendNulls(1);
  } else if (type.is_text()) {
    min->As<TextBuilder>().AppendString(Prefix(summary.min.text, type.is_utf8()));
    const auto bound = UpperBound(summary.max.text, type.is_utf8());
    bound ? max->As<TextBuilder>().AppendString(*bound) : max->AppendNulls(1);
  } else {
    AppendNumber(summary.min.number, *min);
    AppendNumber(summary.max.number, *max);
  }
}

ZoneMapBuilder::ZoneMapBuilder(const Field& stored, const Permissions& permissions, Memory& memory)
    : type_(stored.type),
      spec_{.legacy = !permissions.HasLayout("vortex.zoned"),
            .zone_rows = kZoneRows,
            .bounds = stored.extension().empty() &&
                      (type_->id == TypeId::kBool || type_->is_text() || type_->number())},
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
  Bounds bounds(type_, memory_);
  bounds.Add(whole_);
  const auto serialize = [](const Array& bound) {
    return bound.IsValid(0) ? std::optional(SerializeScalar(bound, 0)) : std::nullopt;
  };
  statistics.min = serialize(bounds.min->Finish());
  statistics.max = serialize(bounds.max->Finish());
  return statistics;
}

}  // namespace wimble::vortex
