#include <cmath>

#include "expr/cast.h"
#include "expr/values/calendar.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

enum class Rounding : uint8_t { kRefuse, kTowardZero, kDown, kHalfAway };

template <class T>
std::optional<T> DivideAs(Rounding rounding, T value, T divisor) {
  if (rounding == Rounding::kDown) return FloorDivide(value, divisor).quotient;
  const auto [quotient, remainder] = Divide(value, divisor);
  if (remainder == T{0} || rounding == Rounding::kTowardZero) return quotient;
  if (rounding == Rounding::kRefuse) return std::nullopt;
  const T size = remainder < T{0} ? Negate(remainder) : remainder;
  if (size < SaturatingAdd(divisor, Negate(size))) return quotient;
  return SaturatingAdd(quotient, T{value < T{0} ? -1 : 1});
}

bool IsSql(CastMode mode) { return mode == CastMode::kSql || mode == CastMode::kTry; }

// How one exact type becomes another: the steps, in order.
struct ExactCast {
  CastMode mode;
  Unit from_unit;
  Unit work_unit;                   // The finer of the two, and no coarser than a zone needs.
  std::optional<TimeZone> to_wall;  // Adds this zone's offset.
  bool time_of_day = false;         // Drops whole days.
  std::optional<TimeZone> to_utc;   // Takes this zone's offset away.
  bool whole_days = false;          // Drops the time of day.
  Unit to_unit;
  Rounding rounding;
  Lane lane;

  template <class T>
  void ShiftClocks(Vec<T>& values, const Bitmap& rows) const {
    const T second = Saturate<T>(PowerOfTen(work_unit.scale));
    const T day = SaturatingMultiply<T>(second, kSecondsPerDay);
    rows.ForEach(true, [&](uint64_t row) {
      T& value = values[row];
      const auto seconds = Saturate<int64_t>(FloorDivide(value, second).quotient);
      const int64_t offset = to_wall  ? to_wall->OffsetAt(seconds)
                             : to_utc ? -to_utc->OffsetOfWallTime(seconds)
                                      : 0;
      value = SaturatingAdd(value, SaturatingMultiply<T>(second, offset));
      if (time_of_day) value = FloorDivide(value, day).remainder;
      if (whole_days) value = SaturatingMultiply(FloorDivide(value, day).quotient, day);
    });
  }

  bool shifts() const { return to_wall || to_utc || time_of_day || whole_days; }

  template <class T>
  Array Run(const Batch& batch) const {
    Vec<T> values =
        ReadExact<T>(batch.arguments[0], UnitOf(*batch.arguments[0].type), batch.memory);
    if (from_unit != work_unit) {
      const T ratio = Saturate<T>(Ratio(from_unit, work_unit));
      for (T& value : values) value = SaturatingMultiply(value, ratio);
    }
    if (shifts()) ShiftClocks(values, batch.rows);
    const T divisor = Saturate<T>(Ratio(to_unit, work_unit));
    const Limits limits = LimitsOf(*batch.type);
    const bool wraps = mode == CastMode::kArrowUnsafe && batch.type->is_integer();
    const T min = wraps ? Least<T>() : Saturate<T>(limits.min);
    const T max = wraps ? Greatest<T>() : Saturate<T>(limits.max);
    return MakeValues<T>(batch.type, batch.rows, [&](uint64_t row) -> std::optional<T> {
      const auto value = divisor == T{1} ? values[row] : DivideAs(rounding, values[row], divisor);
      if (value && min <= *value && *value <= max) return value;
      FailCast(batch, row, mode);
      return std::nullopt;
    });
  }
};

CastPlan PlanExactCast(const Type& from, const Type& to, CastMode mode) {
  const Family source = FamilyOf(from);
  const Family target = FamilyOf(to);
  ExactCast cast{.mode = mode, .from_unit = UnitOf(from), .to_unit = UnitOf(to)};
  const bool by_value = source == target || (source == Family::kBool && target == Family::kNumber);
  if (from.id == TypeId::kTimestamp && target == Family::kTime) {
    cast.time_of_day = true;
  } else if (!by_value) {
    if (!from.is_integer() && !to.is_integer()) return {};
    cast.from_unit = cast.to_unit = {};  // A time and an integer are the same count of ticks.
  }
  const bool to_date =
      source == Family::kInstant && target == source && to.id != TypeId::kTimestamp;
  cast.whole_days = to_date && to.id == TypeId::kDate64 && from.id == TypeId::kTimestamp;
  if ((to_date || cast.time_of_day) && !from.zone.empty()) cast.to_wall.emplace(from.zone);
  if (by_value && IsSql(mode) && from.zone.empty() && !to.zone.empty())
    cast.to_utc.emplace(to.zone);
  cast.work_unit = FinerUnit(cast.from_unit, cast.to_unit);

  if (to_date || (IsSql(mode) && source != Family::kNumber && source != Family::kDuration)) {
    cast.rounding = Rounding::kDown;
  } else if (mode == CastMode::kArrowSafe) {
    cast.rounding = Rounding::kRefuse;
  } else {
    cast.rounding = IsSql(mode) && to.is_decimal() ? Rounding::kHalfAway : Rounding::kTowardZero;
  }

  const bool same_units = cast.from_unit == cast.to_unit;
  cast.lane = std::max({LaneFor(from, same_units ? UnitOf(from) : cast.work_unit),
                        LaneFor(to, same_units ? UnitOf(to) : cast.work_unit),
                        cast.shifts() ? Lane::k128 : Lane::k64});

  const Limits have = LimitsOf(from);
  const Limits room = LimitsOf(to);
  const bool refines = cast.work_unit == cast.to_unit;
  const bool fits = refines && !cast.shifts() &&
                    Recount(have.min, cast.from_unit, cast.to_unit).quotient >= room.min &&
                    Recount(have.max, cast.from_unit, cast.to_unit).quotient <= room.max;
  // A test that looks through the cast of a date also spares it from overflowing.
  const bool lossless =
      by_value &&
      (fits || (source == Family::kInstant && refines && !cast.shifts() && mode != CastMode::kTry));
  const auto kernel = [cast](const Batch& batch) {
    return VisitLane(cast.lane, [&]<class T>(T) { return cast.Run<T>(batch); });
  };
  return {kernel, !fits, lossless ? Keeps::kValue : Keeps::kNothing};
}

Vec<double> ReadAsDoubles(const Array& array, Memory& memory) {
  if (array.type->is_float()) return ReadFloats(array, memory);
  const Unit unit = UnitOf(*array.type);
  Vec<double> doubles(memory, array.length);
  VisitLane(LaneFor(*array.type, unit), [&]<class T>(T) {
    const Vec<T> values = ReadExact<T>(array, unit, memory);
    std::transform(values.begin(), values.end(), doubles.begin(), [&](T value) {
      if constexpr (std::is_same_v<T, int64_t>) {
        if (unit.scale == 0) return static_cast<double>(value);
      }
      return ToDouble(value, unit.scale);
    });
  });
  return doubles;
}

template <class Float>
Array DecimalsToFloatsAsPyarrow(const Batch& batch) {
  const Unit unit = UnitOf(*batch.arguments[0].type);
  const Vec<Int256> values = ReadExact<Int256>(batch.arguments[0], unit, batch.memory);
  Vec<double> doubles(batch.memory, values.size());
  std::transform(values.begin(), values.end(), doubles.begin(),
                 [&](const Int256& value) { return ToFloatAsPyarrow<Float>(value, unit.scale); });
  return MakeFloats(batch.type, std::move(doubles));
}

// Exact. Saturates.
Int256 FromWholeDouble(double value) {
  if (std::fabs(value) < 0x1p126) return static_cast<Int128>(value);
  return SaturatingMultiply(FromWholeDouble(std::ldexp(value, -64)), Int256(Int128{1} << 64));
}

Array FloatsToExact(const Batch& batch, CastMode mode) {
  const Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
  const bool to_decimal = batch.type->is_decimal();
  const double multiplier = ToDouble(1, -UnitOf(*batch.type).scale);
  const Limits limits = LimitsOf(*batch.type);
  return MakeValues<Int256>(batch.type, batch.rows, [&](uint64_t row) -> std::optional<Int256> {
    const double whole =
        to_decimal ? std::round(values[row] * multiplier) : std::trunc(values[row]);
    const bool refused = mode == CastMode::kArrowSafe && !to_decimal && whole != values[row];
    if (std::isfinite(whole) && !refused) {
      const Int256 value = FromWholeDouble(whole);
      if (limits.min <= value && value <= limits.max) return value;
    }
    FailCast(batch, row, mode);
    return std::nullopt;
  });
}

}  // namespace

Int256 DivideRounding(Int256 value, Int256 divisor) {
  return *DivideAs(Rounding::kHalfAway, value, divisor);
}

CastPlan PlanNumberCast(const TypePtr& from, const TypePtr& to, CastMode mode) {
  const bool from_number = FamilyOf(*from) == Family::kNumber || from->id == TypeId::kBool;
  if (to->id == TypeId::kBool) {
    if (!from_number) return {};
    return {[](const Batch& batch) {
      const Vec<double> values = ReadAsDoubles(batch.arguments[0], batch.memory);
      return MakeBooleans(
          MakeBits(batch.length(), batch.memory, [&](uint64_t row) { return values[row] != 0; }));
    }};
  }
  if (to->is_float()) {
    if (!from_number) return {};
    if (from->is_decimal() && !IsSql(mode)) {
      if (to->id != TypeId::kFloat64) return {DecimalsToFloatsAsPyarrow<float>};
      return {DecimalsToFloatsAsPyarrow<double>, false, Keeps::kPyarrowDouble};
    }
    const auto kernel = [](const Batch& batch) {
      return MakeFloats(batch.type, ReadAsDoubles(batch.arguments[0], batch.memory));
    };
    const Keeps keeps = !from->is_float()             ? Keeps::kNearestFloat
                        : to->width() > from->width() ? Keeps::kValue
                                                      : Keeps::kNothing;
    return {kernel, false, keeps};
  }
  if (!from->is_float()) return PlanExactCast(*from, *to, mode);
  if (FamilyOf(*to) != Family::kNumber) return {};
  return {[mode](const Batch& batch) { return FloatsToExact(batch, mode); }, true};
}

}  // namespace wimble
