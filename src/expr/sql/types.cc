#include "expr/sql/types.h"

#include <array>

#include "base/parse_number.h"
#include "expr/values/calendar.h"
#include "expr/values/exact.h"
#include "expr/values/unicode.h"

namespace wimble {
namespace {

using enum TypeId;

struct TypeName {
  std::string_view name;
  TypeId id;
};

// clang-format off
constexpr auto kSqlTypes = std::to_array<TypeName>({
    {"boolean", kBool}, {"bool", kBool},
    {"tinyint", kInt8}, {"smallint", kInt16}, {"int", kInt32}, {"integer", kInt32},
    {"bigint", kInt64},
    {"float", kFloat32}, {"real", kFloat32}, {"double", kFloat64},
    {"decimal", kDecimal128}, {"numeric", kDecimal128},
    {"string", kString}, {"text", kString}, {"varchar", kString},
    {"binary", kBinary}, {"bytea", kBinary}, {"blob", kBinary},
    {"date", kDate32}, {"time", kTime64}, {"timestamp", kTimestamp}, {"datetime", kTimestamp},
});

constexpr auto kArrowTypes = std::to_array<TypeName>({
    {"null", kNull}, {"boolean", kBool},
    {"int8", kInt8}, {"int16", kInt16}, {"int32", kInt32}, {"int64", kInt64},
    {"uint8", kUInt8}, {"uint16", kUInt16}, {"uint32", kUInt32}, {"uint64", kUInt64},
    {"float16", kFloat16}, {"float32", kFloat32}, {"float64", kFloat64},
    {"decimal32", kDecimal32}, {"decimal64", kDecimal64}, {"decimal128", kDecimal128},
    {"decimal256", kDecimal256},
    {"date32", kDate32}, {"date64", kDate64}, {"time32", kTime32}, {"time64", kTime64},
    {"timestamp", kTimestamp}, {"duration", kDuration},
    {"utf8", kString}, {"largeutf8", kLargeString}, {"utf8view", kStringView},
    {"binary", kBinary}, {"largebinary", kLargeBinary}, {"binaryview", kBinaryView},
    {"fixedsizebinary", kFixedSizeBinary},
});
// clang-format on

std::optional<TypeId> Find(std::span<const TypeName> names, std::string_view word) {
  for (const TypeName& entry : names) {
    if (entry.name == word) return entry.id;
  }
  return std::nullopt;
}

TypeId TakeTypeName(Lexer& lexer, std::span<const TypeName> names) {
  const auto id = Find(names, lexer.next().value);
  if (lexer.next().kind != Token::Kind::kWord || !id) lexer.FailExpecting("the name of a type");
  lexer.Take();
  return *id;
}

int32_t TakeNumber(Lexer& lexer, int32_t min, int32_t max) {
  const auto value = ParseWholeText<int32_t>(lexer.next().source);
  if (!value || *value < min || *value > max) {
    lexer.FailExpecting(Format("a number from {} to {}", min, max));
  }
  lexer.Take();
  return *value;
}

// Reads "(precision[, scale])".
Type TakeDecimal(Lexer& lexer, TypeId id) {
  constexpr std::array<int32_t, 4> kMaxDigits{9, 18, 38, kMaxDecimalDigits};
  Type type{.id = id};
  lexer.Expect("(");
  type.precision = TakeNumber(lexer, 1, kMaxDigits[std::countr_zero(type.width()) - 2]);
  if (lexer.Accept(",")) type.scale = TakeNumber(lexer, 0, type.precision);
  lexer.Expect(")");
  return type;
}

TimeUnit TakeUnit(Lexer& lexer) {
  if (lexer.Accept("second") || lexer.Accept("s")) return TimeUnit::kSecond;
  if (lexer.Accept("millisecond") || lexer.Accept("ms")) return TimeUnit::kMilli;
  if (lexer.Accept("microsecond") || lexer.Accept("us") || lexer.Accept("µs")) {
    return TimeUnit::kMicro;
  }
  if (lexer.Accept("nanosecond") || lexer.Accept("ns")) return TimeUnit::kNano;
  lexer.FailExpecting("a unit of time");
}

// Reads None, Some("zone") or "zone".
std::string TakeZone(Lexer& lexer) {
  if (lexer.Accept("none")) return {};
  const bool wrapped = lexer.Accept("some");
  if (wrapped) lexer.Expect("(");
  if (lexer.next().kind != Token::Kind::kDoubleQuoted) lexer.FailExpecting("a quoted time zone");
  std::string zone = lexer.Take().value;
  if (wrapped) lexer.Expect(")");
  return zone;
}

Type TakeArrowType(Lexer& lexer) {
  Type type{.id = TakeTypeName(lexer, kArrowTypes)};
  if (type.is_decimal()) return TakeDecimal(lexer, type.id);
  const bool has_unit = type.id >= kTime32 && type.id <= kDuration;
  if (!has_unit && type.id != kFixedSizeBinary) return type;
  lexer.Expect("(");
  if (has_unit) {
    type.unit = TakeUnit(lexer);
    if (type.id == kTimestamp && lexer.Accept(",")) type.zone = TakeZone(lexer);
    if (FamilyOf(type) == Family::kTime) type.id = type.unit > TimeUnit::kMilli ? kTime64 : kTime32;
  } else {
    type.size = TakeNumber(lexer, 1, INT32_MAX);
  }
  lexer.Expect(")");
  return type;
}

}  // namespace

bool IsSqlTypeName(std::string_view word) { return Find(kSqlTypes, word).has_value(); }

TypePtr ParseSqlType(Lexer& lexer) {
  const TypeId id = TakeTypeName(lexer, kSqlTypes);
  if (id == kDecimal128) {
    if (!lexer.At("(")) return DecimalType(38, 10);
    const Type type = TakeDecimal(lexer, kDecimal256);
    return DecimalType(type.precision, type.scale);
  }
  if (id == kTime64) return MakeTemporalType(id, TimeUnit::kNano);
  if (id == kTimestamp) {
    if (!lexer.Accept("(")) return MakeTemporalType(id, TimeUnit::kMicro);
    const int32_t digits = TakeNumber(lexer, 0, 9);
    lexer.Expect(")");
    return MakeTemporalType(id, static_cast<TimeUnit>(CeilDiv(digits, 3)));
  }
  if (id == kFloat64) lexer.Accept("precision");
  const TypePtr& type = MakeType(id);
  if (!type->is_integer() || !lexer.Accept("unsigned")) return type;
  return MakeNumberType({NumberKind::kUnsigned, type->number()->width});
}

TypePtr ParseArrowTypeName(std::string_view name) {
  return WithErrorContext(
      [&] { return Format("type {}", ToString(StringScalar(std::string(name)))); },
      [&] {
        Lexer lexer(name);
        Type type = TakeArrowType(lexer);
        if (lexer.next().kind != Token::Kind::kEnd) {
          lexer.FailExpecting("the end of the type");
        }
        return MakeType(std::move(type));
      });
}

std::optional<Scalar> ParseNumeral(std::string_view text) {
  if (const auto whole = ParseWholeText<int64_t>(text)) return Int64Scalar(*whole);
  const auto decimal = ParseDecimal(text);
  if (!decimal) return std::nullopt;
  const auto digits = std::count_if(text.begin(), text.end(), [](char c) { return c >= '0'; });
  if (text.find_first_of("eE") != std::string_view::npos || digits > kMaxDecimalDigits) {
    const auto real = ParseDouble(text);
    return real ? std::optional(Scalar{MakeType(kFloat64), *real}) : std::nullopt;
  }
  if (text.find_first_of("-.") == std::string_view::npos && decimal->value <= Int256(UINT64_MAX)) {
    return Scalar{MakeType(kUInt64), decimal->value};
  }
  return Scalar{DecimalType(digits, decimal->scale), decimal->value};
}

std::optional<Scalar> ParseTimestampLiteral(std::string_view text, std::optional<TimeUnit> unit) {
  const auto time = ParseTimestamp(text);
  if (!time) return std::nullopt;
  const Int128 nanos = time->nanos - Int128{time->offset_seconds.value_or(0)} * kNanosPerSecond;
  if (!unit) unit = nanos % 1000 == 0 ? TimeUnit::kMicro : TimeUnit::kNano;
  const Int128 ticks = FloorDivide<Int128>(nanos, kNanosPerSecond / TicksPerSecond(*unit)).quotient;
  if (ticks != static_cast<int64_t>(ticks)) return std::nullopt;
  return Scalar{MakeTemporalType(kTimestamp, *unit, time->offset_seconds ? "UTC" : ""),
                Int256(ticks)};
}

}  // namespace wimble
