// Exact values: whatever is stored as an integer that counts some unit. Integers, decimals, dates,
// times, timestamps and durations all compare, convert and add by the same rules.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "array/type.h"
#include "expr/values/int256.h"

namespace wimble {

inline constexpr int32_t kMaxDecimalDigits = 76;

// Types of one family can be compared with each other.
enum class Family : uint8_t {
  kNull,
  kBool,
  kNumber,
  kInstant,  // Dates and timestamps.
  kTime,
  kDuration,
  kMonths,
  kString,
  kBinary,
  kList,
  kOther,
};

Family FamilyOf(const Type& type);

// Booleans count, as 0 and 1.
bool IsExact(const Type& type);

// A stored 1 stands for factor x 10^-scale; of seconds, if it is a time.
struct Unit {
  int64_t factor = 1;
  int64_t scale = 0;
  bool operator==(const Unit&) const = default;
};

Unit UnitOf(const Type& type);

// The coarsest unit that counts both exactly.
Unit FinerUnit(Unit a, Unit b);

// How many of `fine` make one `coarse`. Saturates.
Int256 Ratio(Unit coarse, Unit fine);

// The decimal digits that any value of the type needs, when counted in `unit`.
int64_t DigitsIn(const Type& type, Unit unit);

struct Limits {
  Int256 min;
  Int256 max;
};

// The values that the type allows.
Limits LimitsOf(const Type& type);

// Counts `value` in another unit, rounding down and saturating.
Division<Int256> Recount(Int256 value, Unit from, Unit to);

// The narrowest decimal type of at least 128 bits, with the precision capped.
TypePtr DecimalType(int64_t precision, int64_t scale);

// Correctly rounded, and so monotonic.
double ToDouble(Int256 value, int64_t scale);
// pyarrow multiplies by a rounded power of ten, so that 0.35 becomes 0.35000000000000003.
template <class Float>
Float ToFloatAsPyarrow(Int256 value, int64_t scale);

// Rounds to the precision of a float type, to nearest.
double RoundToFloat(double value, const Type& type);
uint16_t DoubleToHalf(double value);

struct Decimal {
  Int256 value;
  int64_t scale = 0;
};

// Reads "-12.50" or "1e3". Digits of the fraction beyond the 76th significant one are dropped.
std::optional<Decimal> ParseDecimal(std::string_view text);
std::optional<double> ParseDouble(std::string_view text);

std::string FormatDecimal(Int256 value, int64_t scale);
// The shortest text that reads back as the same value of the type.
std::string FormatFloat(double value, const Type& type);

}  // namespace wimble
