#include "array/flat_builders.h"
#include "array/utf8.h"
#include "expr/cast.h"
#include "expr/values/calendar.h"
#include "expr/values/unicode.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

std::string_view TrimSpaces(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

std::optional<bool> ParseBool(std::string_view text) {
  for (const char* word : {"true", "t", "yes", "y", "on", "1"}) {
    if (EqualsIgnoringAsciiCase(text, word)) return true;
  }
  for (const char* word : {"false", "f", "no", "n", "off", "0"}) {
    if (EqualsIgnoringAsciiCase(text, word)) return false;
  }
  return std::nullopt;
}

std::optional<Int256> ParseNumber(std::string_view text, const Type& type) {
  const auto number = ParseDecimal(text);
  if (!number || (type.is_integer() && text.find_first_of(".eE") != std::string_view::npos)) {
    return std::nullopt;
  }
  const int64_t shift = UnitOf(type).scale - number->scale;
  return shift >= 0 ? SaturatingMultiply(number->value, PowerOfTen(shift))
                    : DivideRounding(number->value, PowerOfTen(-shift));
}

std::optional<Int256> ParseTime(std::string_view text, const Type& type, const TimeZone& zone) {
  const auto time = FamilyOf(type) == Family::kTime ? ParseTimeOfDay(text) : ParseTimestamp(text);
  if (!time) return std::nullopt;
  Int128 nanos = time->nanos;
  if (type.id == TypeId::kTimestamp) {
    const auto wall = static_cast<int64_t>(FloorDivide<Int128>(nanos, kNanosPerSecond).quotient);
    nanos -= Int128{time->offset_seconds.value_or(zone.OffsetOfWallTime(wall))} * kNanosPerSecond;
  } else if (type.id == TypeId::kDate64) {
    nanos -= FloorDivide<Int128>(nanos, kSecondsPerDay * kNanosPerSecond).remainder;
  }
  return Recount(nanos, {.scale = 9}, UnitOf(type)).quotient;
}

template <class T, class Parse>
Array ParseEach(const Batch& batch, CastMode mode, const Parse& parse) {
  const auto texts = ReadBytes(batch.arguments[0], batch.memory);
  return MakeValues<T>(batch.type, batch.rows, [&](uint64_t row) {
    const std::optional<T> value = parse(TrimSpaces(texts[row]));
    if (!value) FailCast(batch, row, mode);
    return value;
  });
}

Array Parse(const Batch& batch, CastMode mode, const TimeZone& zone) {
  const Type& type = *batch.type;
  if (type.id == TypeId::kBool) return ParseEach<bool>(batch, mode, ParseBool);
  if (type.is_float()) return ParseEach<double>(batch, mode, ParseDouble);
  const Limits limits = LimitsOf(type);
  return ParseEach<Int256>(batch, mode, [&](std::string_view text) {
    const auto value =
        FamilyOf(type) == Family::kNumber ? ParseNumber(text, type) : ParseTime(text, type, zone);
    return value && limits.min <= *value && *value <= limits.max ? value : std::nullopt;
  });
}

// pyarrow writes floats and timestamps in ways of its own, which no cast here imitates.
bool IsPrintable(const Type& type, CastMode mode) {
  const Family family = FamilyOf(type);
  if (family < Family::kBool || family > Family::kTime) return false;
  const bool differs = type.is_float() || family == Family::kTime || type.id == TypeId::kTimestamp;
  if (differs && mode != CastMode::kSql && mode != CastMode::kTry) {
    throw UnsupportedError("pyarrow's cast from {} to a string is not supported", ToString(type));
  }
  return true;
}

Array Print(const Batch& batch, const TimeZone& zone) {
  const Array& source = batch.arguments[0];
  const Type& type = *source.type;
  if (type.is_float()) {
    const Vec<double> values = ReadFloats(source, batch.memory);
    return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
      out = FormatFloat(values[row], type);
      return true;
    });
  }
  const Unit unit = UnitOf(type);
  const Vec<Int256> values = ReadExact<Int256>(source, unit, batch.memory);
  return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
    if (type.id == TypeId::kBool) {
      out = values[row] != 0 ? "true" : "false";
    } else if (FamilyOf(type) == Family::kNumber) {
      out = FormatDecimal(values[row], unit.scale);
    } else {
      out = FormatTemporal(Truncate<int64_t>(values[row]), type, zone);
    }
    return true;
  });
}

Array CopyText(const Batch& batch, CastMode mode, bool check_utf8) {
  const auto values = ReadBytes(batch.arguments[0], batch.memory);
  return MakeText(batch.type, batch.rows, [&](uint64_t row, std::string& out) {
    if (check_utf8 && !IsUtf8(AsBytes(values[row]))) {
      FailCast(batch, row, mode);
      return false;
    }
    out = values[row];
    return true;
  });
}

Array CopyFixed(const Batch& batch, CastMode mode) {
  const auto values = ReadBytes(batch.arguments[0], batch.memory);
  FixedBuilder result(batch.type, batch.memory);
  for (uint64_t row = 0; row < batch.length(); ++row) {
    if (batch.rows[row] && values[row].size() == result.width()) {
      CopyBytes(result.Extend(1), values[row].data(), result.width());
    } else {
      if (batch.rows[row]) FailCast(batch, row, mode);
      result.AppendNulls(1);
    }
  }
  return result.Finish();
}

}  // namespace

CastPlan PlanTextCast(const TypePtr& from, const TypePtr& to, CastMode mode) {
  const bool from_bytes = from->is_text() || from->id == TypeId::kFixedSizeBinary;
  if (from_bytes && to->is_text()) {
    const bool check = to->is_utf8() && !from->is_utf8();
    return {[=](const Batch& batch) { return CopyText(batch, mode, check); }, check,
            check ? Keeps::kNothing : Keeps::kValue};
  }
  if (from_bytes && to->id == TypeId::kFixedSizeBinary) {
    return {[=](const Batch& batch) { return CopyFixed(batch, mode); }, true};
  }
  if (from->is_utf8() && FamilyOf(*to) >= Family::kBool && FamilyOf(*to) <= Family::kTime) {
    return {[mode, zone = TimeZone(to->zone)](const Batch& b) { return Parse(b, mode, zone); },
            true};
  }
  if (to->is_utf8() && IsPrintable(*from, mode)) {
    return {[zone = TimeZone(from->zone)](const Batch& batch) { return Print(batch, zone); }};
  }
  return {};
}

}  // namespace wimble
