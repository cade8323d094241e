#include "table/settings.h"
#include "base/parse_number.h"

namespace wimble::table {
namespace {

struct DurationUnit {
  std::string_view names;  // Each between spaces.
  uint64_t nanos;
};

constexpr DurationUnit kDurationUnits[] = {
    {" ns nsec nanos ", 1},
    {" us usec ", 1000},
    {" ms msec millis ", 1'000'000},
    {" s sec secs second seconds ", kNanosPerSecond},
    {" m min mins minute minutes ", 60 * kNanosPerSecond},
    {" h hr hrs hour hours ", 3600 * kNanosPerSecond},
    {" d day days ", 86'400 * kNanosPerSecond},
    {" w wk wks week weeks ", 604'800 * kNanosPerSecond},
    {" M month months ", 2'630'016 * kNanosPerSecond},        // 30.44 days.
    {" y yr yrs year years ", 31'557'600 * kNanosPerSecond},  // 365.25 days.
};

// Removes and returns the first `size` letters, and drops the spaces after them.
std::string_view PopWord(std::string_view& text, size_t size) {
  const std::string_view popped = text.substr(0, size);
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(' ', popped.size())));
  return popped;
}

}  // namespace

std::optional<std::chrono::microseconds> ParseDuration(std::string_view text) {
  constexpr UInt128 kLongest = UInt128{std::numeric_limits<int64_t>::max()} * 1000;
  UInt128 nanos = 0;
  PopWord(text, 0);
  do {
    const auto count =
        ParseWholeText<uint64_t>(PopWord(text, text.find_first_not_of("0123456789")));
    const std::string name = Format(" {} ", PopWord(text, text.find_first_of(" 0123456789")));
    const auto* unit = std::ranges::find_if(kDurationUnits, [&](const DurationUnit& known) {
      return known.names.find(name) != std::string_view::npos;
    });
    if (!count || unit == std::end(kDurationUnits)) return std::nullopt;
    nanos = std::min(kLongest, nanos + UInt128{*count} * unit->nanos);
  } while (!text.empty());
  return std::chrono::microseconds(static_cast<int64_t>(nanos / 1000));
}

const std::string* Settings::Text(std::string_view key) const {
  const auto found = config_.find(prefix_ + std::string(key));
  return found == config_.end() ? nullptr : &found->second;
}

template <class T>
std::optional<T> Settings::Number(std::string_view key) const {
  const std::string* text = Text(key);
  if (text == nullptr) return std::nullopt;
  if (const auto value = ParseWholeText<T>(*text)) return value;
  Reject(key, "a number");
}

std::optional<uint64_t> Settings::Count(std::string_view key) const {
  return Number<uint64_t>(key);
}
std::optional<double> Settings::Real(std::string_view key) const { return Number<double>(key); }

std::optional<bool> Settings::Flag(std::string_view key) const {
  const std::string* text = Text(key);
  if (text == nullptr) return std::nullopt;
  if (*text == "true" || *text == "True") return true;
  if (*text == "false" || *text == "False") return false;
  Reject(key, "true or false");
}

std::optional<std::chrono::microseconds> Settings::Duration(std::string_view key) const {
  const std::string* text = Text(key);
  if (text == nullptr) return std::nullopt;
  if (const auto duration = ParseDuration(*text)) return duration;
  Reject(key, "a duration such as '14days'");
}

void Settings::Reject(std::string_view key, std::string_view wanted) const {
  throw InvalidArgumentError("the table's config has '{}' for {}{}, which is not {}", *Text(key),
                             prefix_, key, wanted);
}

}  // namespace wimble::table
