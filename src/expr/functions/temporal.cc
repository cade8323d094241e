// Functions of dates and times. A timestamp with a zone is taken apart on that zone's clocks.

#include <algorithm>
#include <array>

#include "expr/cast.h"
#include "expr/functions/function.h"
#include "expr/suggestion.h"
#include "expr/values/calendar.h"
#include "expr/values/unicode.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;
using enum TypeId;

// What a clock and a calendar on the wall show.
struct Wall {
  int64_t days;
  int64_t nanos;  // Since midnight.

  Date date() const { return DateOf(days); }
  int64_t weekday() const { return FloorDivide<int64_t>(days + 3, 7).remainder; }  // From Monday.
  int64_t day_of_year() const { return days - DaysOf({date().year, 1, 1}) + 1; }
  // A week belongs to the year of its Thursday.
  Wall thursday() const { return {days - weekday() + 3, 0}; }
};

constexpr int64_t kNanosPerMinute = 60 * kNanosPerSecond;
constexpr int64_t kNanosPerHour = 60 * kNanosPerMinute;

class WallReader {
 public:
  WallReader(const Array& times, const TimeZone& zone, Memory& memory)
      : values_(ReadExact<int64_t>(times, UnitOf(*times.type), memory)),
        zone_(zone),
        in_days_(times.type->id == kDate32),
        ticks_per_second_(Truncate<int64_t>(PowerOfTen(UnitOf(*times.type).scale))) {}

  int64_t stored(uint64_t row) const { return values_[row]; }

  Wall operator[](uint64_t row) const {
    if (in_days_) return {values_[row], 0};
    const auto [utc, ticks] = FloorDivide(values_[row], ticks_per_second_);
    const auto [days, seconds] =
        FloorDivide(SaturatingAdd(utc, zone_.OffsetAt(utc)), kSecondsPerDay);
    return {days, seconds * kNanosPerSecond + ticks * (kNanosPerSecond / ticks_per_second_)};
  }

 private:
  Vec<int64_t> values_;
  const TimeZone& zone_;
  bool in_days_;
  int64_t ticks_per_second_;
};

struct Part {
  std::string_view sql_name;
  std::string_view arrow_name;
  bool needs_date;
  int64_t (*of)(Wall);
};

// SQL's fractions of a second include the whole seconds, and pyarrow's only their own digits.
constexpr auto kParts = std::to_array<Part>({
    {"year", "year", true, [](Wall w) { return w.date().year; }},
    {"isoyear", "iso_year", true, [](Wall w) { return w.thursday().date().year; }},
    {"quarter", "quarter", true, [](Wall w) -> int64_t { return (w.date().month + 2) / 3; }},
    {"month", "month", true, [](Wall w) -> int64_t { return w.date().month; }},
    {"week", "iso_week", true, [](Wall w) { return (w.thursday().day_of_year() + 6) / 7; }},
    {"day", "day", true, [](Wall w) -> int64_t { return w.date().day; }},
    {"doy", "day_of_year", true, [](Wall w) { return w.day_of_year(); }},
    {"dow", "", true, [](Wall w) { return (w.weekday() + 1) % 7; }},
    {"isodow", "", true, [](Wall w) { return w.weekday() + 1; }},
    {"hour", "hour", false, [](Wall w) { return w.nanos / kNanosPerHour; }},
    {"minute", "minute", false, [](Wall w) { return w.nanos / kNanosPerMinute % 60; }},
    {"second", "second", false, [](Wall w) { return w.nanos / kNanosPerSecond % 60; }},
    {"millisecond", "", false, [](Wall w) { return w.nanos % kNanosPerMinute / 1'000'000; }},
    {"microsecond", "", false, [](Wall w) { return w.nanos % kNanosPerMinute / 1'000; }},
    {"nanosecond", "", false, [](Wall w) { return w.nanos % kNanosPerMinute; }},
    {"", "millisecond", false, [](Wall w) { return w.nanos / 1'000'000 % 1'000; }},
    {"", "microsecond", false, [](Wall w) { return w.nanos / 1'000 % 1'000; }},
    {"", "nanosecond", false, [](Wall w) { return w.nanos % 1'000; }},
});

struct Period {
  std::string_view sql_name;
  int64_t nanos;                         // Of those shorter than a day.
  int64_t (*first_day)(Wall) = nullptr;  // Of the others.
};

int64_t FirstDayOfMonths(Wall wall, int months) {
  const Date date = wall.date();
  return DaysOf({date.year, date.month - (date.month - 1) % months, 1});
}

constexpr auto kPeriods = std::to_array<Period>({
    {"year", 0, [](Wall w) { return FirstDayOfMonths(w, 12); }},
    {"quarter", 0, [](Wall w) { return FirstDayOfMonths(w, 3); }},
    {"month", 0, [](Wall w) { return FirstDayOfMonths(w, 1); }},
    {"week", 0, [](Wall w) { return w.days - w.weekday(); }},
    {"day", 0, [](Wall w) { return w.days; }},
    {"hour", kNanosPerHour},
    {"minute", kNanosPerMinute},
    {"second", kNanosPerSecond},
    {"millisecond", 1'000'000},
    {"microsecond", 1'000},
});

// The entry that the first argument names, in any case, and in the plural too.
template <class Table>
const auto& FindNamed(const CallSite& site, const Table& table) {
  std::string name = AsciiLower(site.ConstantString(0));
  if (name.ends_with('s')) name.pop_back();
  Suggestion suggestion(name);
  for (const auto& entry : table) {
    if (entry.sql_name.empty()) continue;
    if (entry.sql_name == name) return entry;
    suggestion.Consider(entry.sql_name);
  }
  throw InvalidArgumentError("{} does not know {}{}", site.name(), ToString(*site.arguments[0]),
                             suggestion.ToString());
}

NodePtr TimeArgument(const CallSite& site, bool needs_date) {
  const size_t last = site.size() - 1;
  const Family family = FamilyOf(site.type(last));
  if (family == Family::kNull) return Constant({MakeTemporalType(kTimestamp, TimeUnit::kMicro)});
  if (family != Family::kInstant && (family != Family::kTime || needs_date)) {
    site.Reject(last, "a date or a timestamp");
  }
  return site.arguments[last];
}

// A node whose arguments are the time and, in SQL, the name of the part.
NodePtr MakeOfTime(const CallSite& site, TypePtr type, NodePtr time, Kernel kernel,
                   bool fallible = false) {
  if (!site.is_sql()) return site.Make(std::move(type), {std::move(time)}, std::move(kernel));
  return site.Make(std::move(type), {std::move(time), site.arguments[0]}, std::move(kernel),
                   {.fallible = fallible, .held = 1});
}

NodePtr Extract(const CallSite& site, const NodePtr& time, TypeId result,
                std::function<int64_t(Wall)> part) {
  const auto kernel = [part = std::move(part),
                       zone = TimeZone(time->type->zone)](const Batch& batch) {
    const WallReader walls(batch.arguments[0], zone, batch.memory);
    return MakeValues<int64_t>(batch.type, batch.rows,
                               [&](uint64_t row) { return part(walls[row]); });
  };
  return MakeOfTime(site, MakeType(result), time, kernel);
}

NodePtr BindEpoch(CallSite& site) {
  const NodePtr time = site.type(1).id == kDuration ? site.arguments[1] : TimeArgument(site, false);
  return MakeOfTime(site, MakeType(kFloat64), time, [](const Batch& batch) {
    const Unit unit{.scale = UnitOf(*batch.arguments[0].type).scale};
    const Vec<int64_t> ticks = ReadExact<int64_t>(batch.arguments[0], unit, batch.memory);
    return MakeValues<double>(batch.type, batch.rows,
                              [&](uint64_t row) { return ToDouble(ticks[row], unit.scale); });
  });
}

NodePtr BindDatePart(CallSite& site) {
  if (EqualsIgnoringAsciiCase(site.ConstantString(0), "epoch")) return BindEpoch(site);
  const Part& part = FindNamed(site, kParts);
  const NodePtr time = TimeArgument(site, part.needs_date);
  const bool in_seconds = time->type->id == kTimestamp && time->type->unit == TimeUnit::kSecond;
  const bool wide =
      part.sql_name == "nanosecond" || (part.sql_name.ends_with("year") && in_seconds);
  return Extract(site, time, wide ? kInt64 : kInt32, part.of);
}

NodePtr BindArrowPart(CallSite& site) {
  const Part& part = *std::find_if(kParts.begin(), kParts.end(),
                                   [&](const Part& p) { return p.arrow_name == site.name(); });
  return Extract(site, TimeArgument(site, part.needs_date), kInt64, part.of);
}

NodePtr BindDayOfWeek(CallSite& site) {
  const int64_t start = site.IntegerOption("week_start", 1);
  if (start < 1 || start > 7) site.RejectOption("week_start");
  const int64_t first = site.BoolOption("count_from_zero", true) ? 0 : 1;
  return Extract(site, TimeArgument(site, true), kInt64,
                 [=](Wall wall) { return (wall.weekday() + 8 - start) % 7 + first; });
}

NodePtr BindDateTrunc(CallSite& site) {
  const Period& period = FindNamed(site, kPeriods);
  NodePtr time = TimeArgument(site, true);
  if (time->type->id != kTimestamp) {
    time =
        Cast(time, MakeTemporalType(kTimestamp, TimeUnit::kMicro), CastMode::kSql, site.memory());
  }
  const auto kernel = [&period, zone = TimeZone(time->type->zone)](const Batch& batch) {
    const WallReader walls(batch.arguments[0], zone, batch.memory);
    const int64_t ticks_per_second = TicksPerSecond(batch.type->unit);
    return MakeValues<int64_t>(batch.type, batch.rows, [&](uint64_t row) {
      Int128 start = walls.stored(row);
      if (period.first_day == nullptr) {
        start -= walls[row].nanos % period.nanos / (kNanosPerSecond / ticks_per_second);
      } else {
        const Int128 midnight = Int128{period.first_day(walls[row])} * kSecondsPerDay;
        start = (midnight - zone.OffsetOfWallTime(Saturate<int64_t>(midnight))) * ticks_per_second;
      }
      if (start == static_cast<int64_t>(start)) return static_cast<int64_t>(start);
      throw InvalidArgumentError("overflow: the start of the {} does not fit {}", period.sql_name,
                                 ToString(*batch.type));
    });
  };
  return MakeOfTime(site, time->type, time, kernel, true);
}

// A number counts seconds from the epoch.
NodePtr BindToTimestamp(CallSite& site) {
  NodePtr time = site.arguments[0];
  const auto cast = [&](const TypePtr& type) {
    time = Cast(time, type, CastMode::kSql, site.memory());
  };
  const TypePtr result = MakeTemporalType(kTimestamp, TimeUnit::kNano, time->type->zone);
  if (FamilyOf(*time->type) != Family::kNumber) {
    cast(result);
    return time;
  }
  // A double holds no more than microseconds of a recent time.
  if (time->type->is_float()) cast(DecimalType(16, 6));
  cast(DecimalType(19, 9));
  const auto kernel = [](const Batch& batch) {
    const Vec<Int128> nanos = ReadExact<Int128>(batch.arguments[0], {.scale = 9}, batch.memory);
    return MakeValues<int64_t>(batch.type, batch.rows, [&](uint64_t row) {
      if (nanos[row] != static_cast<int64_t>(nanos[row])) FailCast(batch, row, CastMode::kSql);
      return static_cast<int64_t>(nanos[row]);
    });
  };
  return site.Make(result, {time}, kernel, {.fallible = true});
}

NodePtr BindNow(CallSite& site) {
  return Constant(
      {MakeTemporalType(kTimestamp, TimeUnit::kNano, "UTC"), Int256(site.binder.Now())});
}

NodePtr BindCurrentDate(CallSite& site) {
  return Cast(BindNow(site), MakeType(kDate32), CastMode::kSql, site.memory());
}

constexpr auto kTemporalFunctions = std::to_array<Function>({
    {kSql, "now", 0, 0, BindNow},
    {kSql, "current_date", 0, 0, BindCurrentDate},
    {kSql, "date_part", 2, 2, BindDatePart},
    {kSql, "date_trunc", 2, 2, BindDateTrunc},
    {kSql, "to_timestamp", 1, 1, BindToTimestamp},
    {kArrow, "year", 1, 1, BindArrowPart},
    {kArrow, "iso_year", 1, 1, BindArrowPart},
    {kArrow, "quarter", 1, 1, BindArrowPart},
    {kArrow, "month", 1, 1, BindArrowPart},
    {kArrow, "iso_week", 1, 1, BindArrowPart},
    {kArrow, "day", 1, 1, BindArrowPart},
    {kArrow, "day_of_year", 1, 1, BindArrowPart},
    {kArrow, "day_of_week", 1, 1, BindDayOfWeek},
    {kArrow, "hour", 1, 1, BindArrowPart},
    {kArrow, "minute", 1, 1, BindArrowPart},
    {kArrow, "second", 1, 1, BindArrowPart},
    {kArrow, "millisecond", 1, 1, BindArrowPart},
    {kArrow, "microsecond", 1, 1, BindArrowPart},
    {kArrow, "nanosecond", 1, 1, BindArrowPart},
});

}  // namespace

std::span<const Function> TemporalFunctions() { return kTemporalFunctions; }

}  // namespace wimble
