// The proleptic Gregorian calendar, time zones, and times as text.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "array/type.h"

namespace wimble {

inline constexpr int64_t kSecondsPerDay = 86'400;
inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

struct Date {
  int64_t year;
  int month;
  int day;
};

// Days count from 1970-01-01.
Date DateOf(int64_t days);
int64_t DaysOf(Date date);

// Callable from any thread.
class TimeZone {
 public:
  // An IANA name, an offset such as "+05:30", or empty for UTC. Throws InvalidArgumentError.
  explicit TimeZone(const std::string& name);

  // How many seconds the zone's clocks are ahead of UTC at an instant.
  int64_t OffsetAt(int64_t utc_seconds) const;
  // The same for a reading of its clocks. One that they skip has the offset from before the change,
  // and one that they repeat the offset from after it, as in PostgreSQL.
  int64_t OffsetOfWallTime(int64_t wall_seconds) const;

 private:
  struct Rules;
  std::shared_ptr<const Rules> rules_;  // Null for a fixed offset.
  int64_t fixed_offset_ = 0;
};

struct ParsedTime {
  Int128 nanos = 0;  // As written: from the epoch, or from midnight.
  std::optional<int64_t> offset_seconds;
};

// "2024-01-02", then optionally a space or a T, a time of day, and "Z" or an offset.
std::optional<ParsedTime> ParseTimestamp(std::string_view text);
// "12:30", "12:30:45" or "12:30:45.123".
std::optional<ParsedTime> ParseTimeOfDay(std::string_view text);

// For dates, times and timestamps. `zone` is the type's.
std::string FormatTemporal(int64_t value, const Type& type, const TimeZone& zone);

}  // namespace wimble
