#include "write/zone_bounds.h"

#include <array>

#include "array/flat_builders.h"
#include "array/text_builder.h"
#include "expr/values/calendar.h"
#include "kernels/encoding.h"

namespace wimble {
namespace {

// Within the years -9999 to 9999, in any time zone.
constexpr int64_t kFirstSecond = -377'705'023'201;
constexpr int64_t kLastSecond = 253'402'207'200;

bool IsContinuation(char byte) { return (byte & 0xC0) == 0x80; }

// At most kZoneBoundSize bytes, and whole characters.
std::string_view Prefix(std::string_view text, bool utf8) {
  if (text.size() <= kZoneBoundSize) return text;
  size_t size = kZoneBoundSize;
  while (utf8 && IsContinuation(text[size])) --size;
  return text.substr(0, size);
}

// The text itself if it fits, or else something short that is above all that begin as it does.
std::optional<std::string> UpperBound(std::string_view text, bool utf8) {
  std::string bound(Prefix(text, utf8));
  if (bound.size() == text.size()) return bound;
  while (!bound.empty()) {
    const auto last = static_cast<uint8_t>(bound.back());
    if (utf8 ? last != 0x7F && last != 0xBF : last != 0xFF) {
      bound.back() = static_cast<char>(last + 1);
      return bound;
    }
    while (utf8 && IsContinuation(bound.back())) bound.pop_back();
    bound.pop_back();
  }
  return std::nullopt;
}

// The magnitude's digits, counted by long division.
bool FitsDigits(const Int256& value, int32_t digits) {
  const bool negative = value.high < 0;
  auto words = LoadAt<std::array<uint64_t, 4>>(&value);
  bool carry = negative;
  for (uint64_t& word : words) {
    word = (negative ? ~word : word) + (carry ? 1 : 0);
    carry = carry && word == 0;
  }
  for (; digits > 0 && words != std::array<uint64_t, 4>{}; --digits) {
    UInt128 rest = 0;
    for (size_t i = words.size(); i-- > 0;) {
      rest = rest << 64 | words[i];
      words[i] = static_cast<uint64_t>(rest / 10);
      rest %= 10;
    }
  }
  return words == std::array<uint64_t, 4>{};
}

// Arrow does not stop a value from leaving its type's range. vortex-data fails on such a scalar.
bool IsInRange(const Int256& value, const Type& type) {
  if (type.is_decimal()) return FitsDigits(value, type.precision);
  const auto ticks = static_cast<Int128>(value.low);
  switch (type.id) {
    case TypeId::kTime32:
    case TypeId::kTime64:
      return ticks >= 0 && ticks / TicksPerSecond(type.unit) < kSecondsPerDay;
    case TypeId::kDate32:
    case TypeId::kDate64:
    case TypeId::kTimestamp:
    case TypeId::kDuration: {
      const Int128 seconds = type.id == TypeId::kDate32   ? ticks * kSecondsPerDay
                             : type.id == TypeId::kDate64 ? ticks / 1000
                                                          : ticks / TicksPerSecond(type.unit);
      return seconds > kFirstSecond && seconds < kLastSecond && ticks != INT64_MIN;
    }
    default:
      return true;
  }
}

void AppendNumber(Int256 value, Builder& out) {
  const Type& type = *out.type();
  if (type.id == TypeId::kBool) return out.As<BoolBuilder>().bits().Push(value.low != 0);
  if (!IsInRange(value, type)) return out.AppendNulls(1);
  if (type.is_float()) {
    value = VisitUnsigned(type.width(), [&]<class T>(T) -> Int128 {
      return FlipToTotalOrder(static_cast<std::make_signed_t<T>>(value.low));
    });
  }
  std::memcpy(out.As<FixedBuilder>().Extend(1), &value, type.width());
}

}  // namespace

ZoneBounds::ZoneBounds(const TypePtr& type, Memory& memory)
    : min(MakeBuilder(type, memory)),
      max(MakeBuilder(type, memory)),
      min_is_cut(memory),
      max_is_cut(memory) {}

void ZoneBounds::Add(const Summary& summary) {
  min_is_cut.Push(summary.min.text.size() > kZoneBoundSize);
  max_is_cut.Push(summary.max.text.size() > kZoneBoundSize);
  const Type& type = *min->type();
  if (!summary.has_extremes) {
    min->AppendNulls(1);
    max->AppendNulls(1);
  } else if (type.is_text()) {
    min->As<TextBuilder>().AppendString(Prefix(summary.min.text, type.is_utf8()));
    const auto bound = UpperBound(summary.max.text, type.is_utf8());
    bound ? max->As<TextBuilder>().AppendString(*bound) : max->AppendNulls(1);
  } else {
    AppendNumber(summary.min.number, *min);
    AppendNumber(summary.max.number, *max);
  }
}

}  // namespace wimble
