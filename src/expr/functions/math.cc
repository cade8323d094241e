// Rounding, roots, powers and random numbers.

#include <array>
#include <cmath>
#include <random>

#include "expr/cast.h"
#include "expr/coercion.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;

// Numbered as pyarrow's RoundMode is.
enum class Round : uint8_t { kDown = 0, kUp = 1, kTowardZero = 2, kHalfAway = 7, kHalfEven = 8 };

double RoundWhole(Round mode, double value) {
  if (mode == Round::kDown) return std::floor(value);
  if (mode == Round::kUp) return std::ceil(value);
  if (mode == Round::kTowardZero) return std::trunc(value);
  return mode == Round::kHalfAway ? std::round(value) : std::nearbyint(value);
}

// The quotient, rounded. `divisor` is positive.
template <class T>
T RoundQuotient(Round mode, T value, T divisor) {
  const auto [floor, below] = FloorDivide(value, divisor);
  const T above = SaturatingAdd(divisor, Negate(below));
  bool up = mode == Round::kUp || (mode == Round::kTowardZero && value < T{0});
  if (mode >= Round::kHalfAway) {
    const bool odd = (Int256(floor).low & 1) != 0;
    up = below > above || (below == above && (mode == Round::kHalfEven ? odd : value > T{0}));
  }
  return up && below != T{0} ? SaturatingAdd(floor, T{1}) : floor;
}

NodePtr RoundFloats(const CallSite& site, const NodePtr& operand, Round mode,
                    const NodePtr& digits) {
  // pyarrow scales in the operand's own precision, and SQL in doubles.
  const TypePtr work = site.is_sql() ? MakeType(TypeId::kFloat64) : operand->type;
  const auto kernel = [mode, work](const Batch& batch) {
    Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
    const auto* places = batch.arguments[1].values.As<int64_t>();
    double power = 1;
    for (uint64_t row = 0; row < values.size(); ++row) {
      if (row == 0 || places[row] != places[row - 1]) {
        power = RoundToFloat(std::pow(10, std::fabs(static_cast<double>(places[row]))), *work);
      }
      const bool finer = places[row] >= 0;
      const double scaled = RoundToFloat(finer ? values[row] * power : values[row] / power, *work);
      const double whole = RoundWhole(mode, scaled);
      if (!std::isfinite(scaled) || (finer && whole == scaled)) continue;
      values[row] = whole == 0 ? whole : finer ? whole / power : whole * power;
    }
    return MakeFloats(batch.type, std::move(values));
  };
  return site.Make(operand->type, {operand, digits}, kernel);
}

NodePtr RoundExact(const CallSite& site, const NodePtr& operand, Round mode,
                   const NodePtr& digits) {
  if (!digits->is_constant()) site.Reject(1, "constant digits for an integer or a decimal");
  if (digits->is_null()) return Constant({operand->type}, operand->traits.loose);
  const Unit unit = UnitOf(*operand->type);
  const int64_t places = Saturate<int32_t>(digits->constant().exact());
  if (places >= unit.scale) return operand;
  const int64_t scale = std::max<int64_t>(places, std::min<int64_t>(unit.scale, 0));
  const int64_t precision = std::max(DigitsIn(*operand->type, {.scale = scale}) + 1, scale);
  const TypePtr type = operand->type->is_integer() ? operand->type : DecimalType(precision, scale);
  const auto kernel = [=](const Batch& batch) {
    const Limits limits = LimitsOf(*type);
    const Lane lane = std::max(LaneFor(*batch.arguments[0].type, unit), Lane::k128);
    return VisitLane(places < -18 ? Lane::k256 : lane, [&]<class T>(T) {
      const Vec<T> values = ReadExact<T>(batch.arguments[0], unit, batch.memory);
      const T divisor = Saturate<T>(PowerOfTen(unit.scale - places));
      const T multiplier = Saturate<T>(PowerOfTen(scale - places));
      return MakeValues<T>(type, batch.rows, [&](uint64_t row) {
        const T value = SaturatingMultiply(RoundQuotient(mode, values[row], divisor), multiplier);
        if (limits.min <= value && value <= limits.max) return value;
        throw InvalidArgumentError("overflow: {}, rounded, does not fit {}",
                                   FormatDecimal(values[row], unit.scale), ToString(*type));
      });
    });
  };
  return site.Make(type, {operand, digits}, kernel,
                   {.fallible = places < 0, .loose = operand->traits.loose, .held = 1});
}

NodePtr BindRound(CallSite& site) {
  using enum Round;
  const Round usual = site.is_sql() ? kHalfAway : kHalfEven;
  const auto mode = static_cast<Round>(site.IntegerOption("round_mode", static_cast<int>(usual)));
  if (mode > kTowardZero && mode != kHalfAway && mode != kHalfEven) site.RejectOption("round_mode");
  const NodePtr operand = site.Number(0);
  const NodePtr digits =
      site.size() == 2 ? site.Int64(1) : Constant(Int64Scalar(site.IntegerOption("ndigits", 0)));
  const auto round = operand->type->is_float() ? RoundFloats : RoundExact;
  return round(site, operand, mode, digits);
}

// SQL computes in doubles. pyarrow keeps a float's width.
NodePtr AsFloat(const CallSite& site, size_t index) {
  return site.type(index).is_float() && !site.is_sql() ? site.arguments[index] : site.Double(index);
}

template <Round kMode>
NodePtr BindWhole(CallSite& site) {
  if (site.type(0).is_decimal()) {
    return RoundExact(site, site.arguments[0], kMode, Constant(Int64Scalar(0)));
  }
  const NodePtr operand = site.type(0).is_float() ? site.arguments[0] : site.Double(0);
  return site.Make(operand->type, {operand}, [](const Batch& batch) {
    Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
    for (double& value : values) value = RoundWhole(kMode, value);
    return MakeFloats(batch.type, std::move(values));
  });
}

NodePtr BindSquareRoot(CallSite& site) {
  const NodePtr operand = AsFloat(site, 0);
  return site.Make(operand->type, {operand}, [](const Batch& batch) {
    Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
    for (double& value : values) value = value < 0 ? NAN : std::sqrt(value);
    return MakeFloats(batch.type, std::move(values));
  });
}

Array IntegerPowers(const Batch& batch, bool wraps) {
  const Vec<Int128> bases = ReadExact<Int128>(batch.arguments[0], {}, batch.memory);
  const Vec<Int128> exponents = ReadExact<Int128>(batch.arguments[1], {}, batch.memory);
  const NumberType type = *batch.type->number();
  return MakeValues<Int128>(batch.type, batch.rows, [&](uint64_t row) {
    Int128 result = 1;
    bool overflowed = false;
    const auto exponent = static_cast<uint64_t>(exponents[row]);
    for (uint64_t bit = std::bit_floor(exponent); bit != 0; bit >>= 1) {
      overflowed |= MultiplyOverflows(result, result, result);
      if ((exponent & bit) != 0) overflowed |= MultiplyOverflows(result, bases[row], result);
    }
    overflowed |= result < type.min() || result > type.max();
    if (exponents[row] >= 0 && (wraps || !overflowed)) return result;
    throw InvalidArgumentError("power({}, {}) is not a value of {}", FormatDecimal(bases[row], 0),
                               FormatDecimal(exponents[row], 0), ToString(*batch.type));
  });
}

NodePtr BindPower(CallSite& site) {
  Nodes operands{site.Number(0), site.Number(1)};
  if (!site.is_sql()) Unify(operands, site.name(), kArrow, site.memory());
  if (site.is_sql() || operands[0]->type->is_decimal()) operands = {site.Double(0), site.Double(1)};
  const TypePtr type = operands[0]->type;
  if (type->is_integer()) {
    const bool wraps = site.name() == "power";
    return site.Make(type, operands, [=](const Batch& b) { return IntegerPowers(b, wraps); },
                     {.fallible = true});
  }
  return site.Make(type, operands, [](const Batch& batch) {
    Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
    const Vec<double> exponents = ReadFloats(batch.arguments[1], batch.memory);
    for (size_t i = 0; i < values.size(); ++i) values[i] = std::pow(values[i], exponents[i]);
    return MakeFloats(batch.type, std::move(values));
  });
}

// Seeding each batch afresh needs no shared state, and stays random after a fork.
NodePtr BindRandom(CallSite& site) {
  const auto kernel = [](const Batch& batch) {
    std::random_device entropy;
    std::mt19937_64 generator(uint64_t{entropy()} << 32 | entropy());
    Vec<double> values(batch.memory, batch.length());
    for (double& value : values) value = static_cast<double>(generator() >> 11) * 0x1p-53;
    return MakeFloats(batch.type, std::move(values));
  };
  return site.Make(MakeType(TypeId::kFloat64), {}, kernel, {.is_volatile = true});
}

constexpr auto kMathFunctions = std::to_array<Function>({
    {kSql, "round", 1, 2, BindRound},
    {kSql, "floor", 1, 1, BindWhole<Round::kDown>},
    {kSql, "ceil", 1, 1, BindWhole<Round::kUp>},
    {kSql, "sqrt", 1, 1, BindSquareRoot},
    {kSql, "power", 2, 2, BindPower},
    {kSql, "pow", 2, 2, BindPower},
    {kSql, "random", 0, 0, BindRandom},
    {kArrow, "round", 1, 1, BindRound},
    {kArrow, "floor", 1, 1, BindWhole<Round::kDown>},
    {kArrow, "ceil", 1, 1, BindWhole<Round::kUp>},
    {kArrow, "trunc", 1, 1, BindWhole<Round::kTowardZero>},
    {kArrow, "sqrt", 1, 1, BindSquareRoot},
    {kArrow, "power", 2, 2, BindPower},
    {kArrow, "power_checked", 2, 2, BindPower},
});

}  // namespace

std::span<const Function> MathFunctions() { return kMathFunctions; }

}  // namespace wimble
