#include "expr/values/calendar.h"

#include <cctz/civil_time.h>
#include <cctz/time_zone.h>

#include "base/error.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

// The calendar repeats every 400 years. CCTZ is fastest, and cannot overflow, near the epoch.
constexpr int64_t kDaysPerCycle = 146'097;
constexpr cctz::civil_day kEpoch(1970, 1, 1);

// Far beyond any zone's rules, and far from overflow.
int64_t ClampSeconds(int64_t seconds) {
  return std::clamp(seconds, -(int64_t{1} << 55), int64_t{1} << 55);
}

class TimeReader {
 public:
  explicit TimeReader(std::string_view text) : rest_(text) {}

  bool done() const { return rest_.empty(); }
  bool finished() const { return ok_ && done(); }

  bool Skip(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }

  int64_t ReadDays() {
    const bool negative = Skip('-');
    const int64_t year = Number(4, 6, 999'999);
    ok_ &= Skip('-');
    const auto month = static_cast<int>(Number(1, 2, 12));
    ok_ &= Skip('-');
    const auto day = static_cast<int>(Number(1, 2, 31));
    const cctz::civil_day date(negative ? -year : year, month, day);
    ok_ &= date.month() == month && date.day() == day;
    return date - kEpoch;
  }

  int64_t ReadNanosOfDay() {
    int64_t seconds = Number(1, 2, 23) * 3600;
    ok_ &= Skip(':');
    seconds += Number(2, 2, 59) * 60;
    if (!Skip(':')) return seconds * kNanosPerSecond;
    int64_t nanos = (seconds + Number(2, 2, 59)) * kNanosPerSecond;
    if (!Skip('.')) return nanos;
    int64_t weight = kNanosPerSecond;
    do {
      nanos += Number(1, 1, 9) * (weight /= 10);
    } while (AtDigit());
    return nanos;
  }

  int64_t ReadOffset() {
    if (Skip('Z') || Skip('z')) return 0;
    const bool negative = Skip('-');
    ok_ &= negative || Skip('+');
    int64_t seconds = Number(2, 2, 23) * 3600;
    if (Skip(':') || !done()) seconds += Number(2, 2, 59) * 60;
    if (Skip(':')) seconds += Number(2, 2, 59);
    return negative ? -seconds : seconds;
  }

 private:
  bool AtDigit() const { return !done() && rest_[0] >= '0' && rest_[0] <= '9'; }

  int64_t Number(int min_digits, int max_digits, int64_t max) {
    int64_t value = 0;
    int digits = 0;
    for (; digits < max_digits && AtDigit(); ++digits) {
      value = value * 10 + (rest_[0] - '0');
      rest_.remove_prefix(1);
    }
    ok_ &= digits >= min_digits && value <= max;
    return value;
  }

  std::string_view rest_;
  bool ok_ = true;
};

// CCTZ opens the name as a path below the zone database, and a file may have supplied it.
bool IsZoneName(std::string_view name) {
  return !name.starts_with('/') && std::all_of(name.begin(), name.end(), [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '/' || c == '_' || c == '+' || c == '-';
  });
}

std::string FormatDate(int64_t days) {
  const Date date = DateOf(days);
  return Format("{}{:04}-{:02}-{:02}", date.year < 0 ? "-" : "", std::abs(date.year), date.month,
                date.day);
}

std::string FormatTimeOfDay(int64_t seconds, int64_t fraction, int64_t digits) {
  std::string text = Format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (fraction == 0) return text;
  text += Format(".{:0{}}", fraction, digits);
  return text.erase(text.find_last_not_of('0') + 1);
}

std::string FormatOffset(int64_t offset) {
  const int64_t size = std::abs(offset);
  return Format("{}{:02}:{:02}{}", offset < 0 ? '-' : '+', size / 3600, size / 60 % 60,
                size % 60 == 0 ? "" : Format(":{:02}", size % 60));
}

}  // namespace

Date DateOf(int64_t days) {
  const auto [cycles, rest] = FloorDivide(days, kDaysPerCycle);
  const cctz::civil_day date = kEpoch + rest;
  return {date.year() + 400 * cycles, date.month(), date.day()};
}

int64_t DaysOf(Date date) { return cctz::civil_day(date.year, date.month, date.day) - kEpoch; }

struct TimeZone::Rules {
  cctz::time_zone zone;
};

TimeZone::TimeZone(const std::string& name) {
  if (name.empty() || name == "UTC") return;
  TimeReader reader(name);
  fixed_offset_ = reader.ReadOffset();
  if (reader.finished()) return;
  Rules rules;
  if (!IsZoneName(name) || !cctz::load_time_zone(name, &rules.zone)) {
    throw InvalidArgumentError("unknown time zone '{}'", name);
  }
  rules_ = std::make_shared<const Rules>(rules);
}

int64_t TimeZone::OffsetAt(int64_t utc_seconds) const {
  if (!rules_) return fixed_offset_;
  const cctz::time_point<cctz::seconds> instant{cctz::seconds(ClampSeconds(utc_seconds))};
  return rules_->zone.lookup(instant).offset;
}

int64_t TimeZone::OffsetOfWallTime(int64_t wall_seconds) const {
  if (!rules_) return fixed_offset_;
  wall_seconds = ClampSeconds(wall_seconds);
  const auto found = rules_->zone.lookup(cctz::civil_second(kEpoch) + wall_seconds);
  return wall_seconds - std::max(found.pre, found.post).time_since_epoch().count();
}

std::optional<ParsedTime> ParseTimestamp(std::string_view text) {
  TimeReader reader(text);
  ParsedTime time{.nanos = Int128{reader.ReadDays()} * kSecondsPerDay * kNanosPerSecond};
  if (reader.Skip(' ') || reader.Skip('T')) {
    time.nanos += reader.ReadNanosOfDay();
    reader.Skip(' ');
    if (!reader.done()) time.offset_seconds = reader.ReadOffset();
  }
  return reader.finished() ? std::optional(time) : std::nullopt;
}

std::optional<ParsedTime> ParseTimeOfDay(std::string_view text) {
  TimeReader reader(text);
  const ParsedTime time{.nanos = reader.ReadNanosOfDay()};
  return reader.finished() ? std::optional(time) : std::nullopt;
}

std::string FormatTemporal(int64_t value, const Type& type, const TimeZone& zone) {
  if (type.id == TypeId::kDate32) return FormatDate(value);
  const int64_t digits = UnitOf(type).scale;
  const auto [seconds, fraction] = FloorDivide(value, Truncate<int64_t>(PowerOfTen(digits)));
  const int64_t offset = zone.OffsetAt(seconds);
  const auto [days, of_day] = FloorDivide(SaturatingAdd(seconds, offset), kSecondsPerDay);
  if (type.id == TypeId::kDate64) return FormatDate(days);
  std::string time = FormatTimeOfDay(of_day, fraction, digits);
  if (type.id != TypeId::kTimestamp) return time;
  return Format("{} {}{}", FormatDate(days), time, type.zone.empty() ? "" : FormatOffset(offset));
}

}  // namespace wimble
