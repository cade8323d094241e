#include "expr/values/exact.h"

#include <array>
#include <charconv>
#include <cmath>

#include "base/format.h"
#include "base/parse_number.h"

namespace wimble {
namespace {

// Removes a leading sign, and returns whether it was a minus.
bool TakeSign(std::string_view& text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  return negative;
}

std::optional<int64_t> ParseExponent(std::string_view text) {
  const bool negative = TakeSign(text);
  const auto value = ParseWholeText<uint32_t>(text);
  if (!value) return std::nullopt;
  return negative ? -int64_t{*value} : int64_t{*value};
}

}  // namespace

Family FamilyOf(const Type& type) {
  if (type.is_integer() || type.is_float() || type.is_decimal()) return Family::kNumber;
  if (type.is_utf8()) return Family::kString;
  if (type.is_text()) return Family::kBinary;
  switch (type.id) {
    case TypeId::kNull:
      return Family::kNull;
    case TypeId::kBool:
      return Family::kBool;
    case TypeId::kDate32:
    case TypeId::kDate64:
    case TypeId::kTimestamp:
      return Family::kInstant;
    case TypeId::kTime32:
    case TypeId::kTime64:
      return Family::kTime;
    case TypeId::kDuration:
      return Family::kDuration;
    case TypeId::kMonthInterval:
      return Family::kMonths;
    case TypeId::kFixedSizeBinary:
      return Family::kBinary;
    case TypeId::kList:
    case TypeId::kLargeList:
    case TypeId::kFixedSizeList:
      return Family::kList;
    default:
      return Family::kOther;
  }
}

bool IsExact(const Type& type) {
  return type.id == TypeId::kBool || (type.number() && !type.is_float());
}

Unit UnitOf(const Type& type) {
  if (type.is_decimal()) return {.scale = type.scale};
  if (type.id == TypeId::kDate32) return {.factor = 86'400};
  if (type.id == TypeId::kDate64) return {.scale = 3};
  if (type.id >= TypeId::kTime32 && type.id <= TypeId::kDuration) {
    return {.scale = 3 * static_cast<int64_t>(type.unit)};
  }
  return {};
}

Unit FinerUnit(Unit a, Unit b) {
  return {std::min(a.factor, b.factor), std::max(a.scale, b.scale)};
}

Int256 Ratio(Unit coarse, Unit fine) {
  const Int256 power = PowerOfTen(fine.scale - coarse.scale);
  if (coarse.factor == fine.factor) return power;
  return SaturatingMultiply<Int256>(power, coarse.factor / fine.factor);
}

int64_t DigitsIn(const Type& type, Unit unit) {
  const Unit own = UnitOf(type);
  const int64_t added = unit.scale - own.scale + (own.factor > unit.factor ? 5 : 0);
  if (type.is_decimal()) return type.precision + added;
  if (type.id == TypeId::kUInt64) return 20 + added;
  constexpr std::array<int64_t, 9> kByWidth{1, 3, 5, 0, 10, 0, 0, 0, 19};
  return kByWidth[type.width()] + added;
}

Limits LimitsOf(const Type& type) {
  if (type.id == TypeId::kBool) return {0, 1};
  if (!type.is_decimal()) return {type.number()->min(), type.number()->max()};
  const auto max = SaturatingAdd<Int256>(PowerOfTen(type.precision), -1);
  return {Negate(max), max};
}

Division<Int256> Recount(Int256 value, Unit from, Unit to) {
  if (from == to) return {value, 0};
  if (FinerUnit(from, to) == to) return {SaturatingMultiply(value, Ratio(from, to)), 0};
  return FloorDivide(value, Ratio(to, from));
}

TypePtr DecimalType(int64_t precision, int64_t scale) {
  return MakeDecimalType(precision <= 38 ? TypeId::kDecimal128 : TypeId::kDecimal256,
                         static_cast<int32_t>(std::clamp<int64_t>(precision, 1, kMaxDecimalDigits)),
                         Saturate<int32_t>(scale));
}

double ToDouble(Int256 value, int64_t scale) {
  constexpr int64_t kMaxWhole = int64_t{1} << 53;
  const auto small = Truncate<int64_t>(value);
  if (value == small && scale == 0) return static_cast<double>(small);
  // One division of exact operands rounds correctly.
  if (value == small && small >= -kMaxWhole && small <= kMaxWhole && scale > 0 && scale <= 18) {
    return static_cast<double>(small) / static_cast<double>(Truncate<int64_t>(PowerOfTen(scale)));
  }
  return ParseDouble(Format("{}{}e{}", value < 0 ? "-" : "", Digits(value), -scale)).value_or(0);
}

template <class Float>
Float ToFloatAsPyarrow(Int256 value, int64_t scale) {
  const auto multiplied = [](Int256 digits, int64_t by_scale) {
    const auto words = std::bit_cast<std::array<uint64_t, 4>>(digits);
    Float sum = 0;
    for (int i = 3; i >= 0; --i) {
      if (words[i] != 0) sum += std::ldexp(static_cast<Float>(words[i]), 64 * i);
    }
    return sum * static_cast<Float>(ToDouble(1, by_scale));
  };
  const Int256 size = value < 0 ? Negate(value) : value;
  Float result = 0;
  if (scale <= 0 || size < int64_t{1} << std::numeric_limits<Float>::digits) {
    result = multiplied(size, scale);
  } else {
    const auto [whole, fraction] = Divide(size, PowerOfTen(scale));
    result = multiplied(whole, 0) + multiplied(fraction, scale);
  }
  return value < 0 ? -result : result;
}
template float ToFloatAsPyarrow(Int256, int64_t);
template double ToFloatAsPyarrow(Int256, int64_t);

uint16_t DoubleToHalf(double value) {
  const uint16_t sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | 0x7E00;
  if (magnitude >= 65520) return sign | 0x7C00;
  // A mantissa that rounds up to 2^11 carries into the exponent.
  const int exponent = magnitude < 0x1p-14 ? -14 : std::ilogb(magnitude);
  const auto mantissa = static_cast<int>(std::nearbyint(std::ldexp(magnitude, 10 - exponent)));
  return sign | (((exponent + 14) << 10) + mantissa);
}

double RoundToFloat(double value, const Type& type) {
  if (type.id == TypeId::kFloat16) return HalfToFloat(DoubleToHalf(value));
  return type.id == TypeId::kFloat32 ? static_cast<float>(value) : value;
}

std::optional<Decimal> ParseDecimal(std::string_view text) {
  const bool negative = TakeSign(text);
  Decimal result;
  if (const size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    const auto exponent = ParseExponent(text.substr(mark + 1));
    if (!exponent) return std::nullopt;
    result.scale = -*exponent;
    text = text.substr(0, mark);
  }
  if (text.empty() || text == ".") return std::nullopt;
  bool in_fraction = false;
  for (const char c : text) {
    if (c == '.' && !in_fraction) {
      in_fraction = true;
    } else if (c < '0' || c > '9') {
      return std::nullopt;
    } else if (result.value < PowerOfTen(kMaxDecimalDigits - 1)) {
      result.value = SaturatingAdd<Int256>(SaturatingMultiply<Int256>(result.value, 10), c - '0');
      result.scale += in_fraction ? 1 : 0;
    } else if (!in_fraction) {
      --result.scale;
    }
  }
  if (negative) result.value = Negate(result.value);
  return result;
}

std::optional<double> ParseDouble(std::string_view text) {
  const bool negative = TakeSign(text);
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error == std::errc::invalid_argument || end != text.end() || text.starts_with('-')) {
    return std::nullopt;
  }
  if (error == std::errc::result_out_of_range) {
    const auto decimal = ParseDecimal(text);
    if (!decimal) return std::nullopt;
    value = decimal->scale > 0 ? 0 : INFINITY;
  }
  return negative ? -value : value;
}

std::string FormatDecimal(Int256 value, int64_t scale) {
  std::string text = Digits(value);
  if (scale < -kMaxDecimalDigits || scale > 2 * kMaxDecimalDigits) {
    text += Format("e{}", -scale);
  } else if (scale > 0) {
    if (std::ssize(text) <= scale) text.insert(0, scale + 1 - text.size(), '0');
    text.insert(text.size() - scale, ".");
  } else if (value != 0) {
    text.append(-scale, '0');
  }
  return value < 0 ? "-" + text : text;
}

std::string FormatFloat(double value, const Type& type) {
  if (std::isnan(value)) return "NaN";
  std::string text =
      type.id == TypeId::kFloat64 ? Format("{}", value) : Format("{}", static_cast<float>(value));
  if (text.find_first_not_of("-0123456789") == std::string::npos) text += ".0";
  return text;
}

}  // namespace wimble
