// Schemes that split decimals and timestamps into integers, and compress each part as a child.

#include <algorithm>

#include "expr/values/calendar.h"
#include "vortex/compress/scheme.h"
#include "vortex/decimal_digits.h"

namespace wimble::vortex {
namespace {

Encoded EncodeWideDecimals(const Values& values, const Cascade& cascade) {
  const size_t word_count = values.width() / sizeof(uint64_t);
  const auto word_of_each = [&](size_t word) {
    const auto* words = values.array().values.As<uint64_t>();
    Vec<uint64_t> part(values.memory(), values.count());
    for (size_t row = 0; row < part.size(); ++row) part[row] = words[row * word_count + word];
    return part;
  };
  std::vector<Encoded> lower;
  for (size_t word = word_count - 1; word-- > 0;) {
    lower.push_back(cascade.Compress(NumberArray(word_of_each(word))));
  }
  const Array top =
      values.WithValues(kNumberTypeOf<int64_t>, word_of_each(word_count - 1).Finish());
  return wire::DecimalParts(cascade.CompressNarrowed(top), std::move(lower));
}

std::optional<Proposal> ProposeDecimalParts(Values& values, const Cascade& cascade, double) {
  const Permissions& permissions = cascade.permissions();
  if (values.width() <= sizeof(int64_t)) {
    const bool narrow = permissions.Has(Form::kNarrowDecimalPart);
    if (!narrow && values.type().precision > kDecimal64Digits) return std::nullopt;
    const uint8_t min_width = narrow ? 1 : sizeof(int64_t);
    return Proposal{0, [&values, &cascade, min_width](double) {
                      return wire::DecimalParts(
                          cascade.CompressNarrowed(values.array(), NumberKind::kSigned, min_width),
                          {});
                    }};
  }
  if (!permissions.HasArray("vortex.decimal_byte_parts.v2")) return std::nullopt;
  // Readers refuse more parts than the precision can need.
  if (values.type().precision <=
      (values.width() == sizeof(Int128) ? kDecimal64Digits : kDecimal128Digits)) {
    return std::nullopt;
  }
  return Proposal{0, [&values, &cascade](double) { return EncodeWideDecimals(values, cascade); }};
}

template <int64_t kTicksPerSecond>
Encoded SplitTimestamps(const Values& values, const Cascade& cascade) {
  const int64_t* ticks = values.array().values.As<int64_t>();
  Vec<int64_t> days(values.memory(), values.count());
  Vec<int32_t> seconds(values.memory(), values.count());
  Vec<int32_t> subseconds(values.memory(), values.count());
  for (size_t row = 0; row < values.count(); ++row) {
    const int64_t whole_seconds = ticks[row] / kTicksPerSecond;
    days[row] = whole_seconds / kSecondsPerDay;
    seconds[row] = static_cast<int32_t>(whole_seconds % kSecondsPerDay);
    subseconds[row] = static_cast<int32_t>(ticks[row] % kTicksPerSecond);
  }
  return wire::DateTimeParts(
      cascade.CompressNarrowed(values.WithValues(kNumberTypeOf<int64_t>, days.Finish())),
      cascade.CompressNarrowed(NumberArray(std::move(seconds))),
      cascade.CompressNarrowed(NumberArray(std::move(subseconds))));
}

Encoded EncodeDateTimeParts(const Values& values, const Cascade& cascade) {
  switch (values.type().unit) {
    case TimeUnit::kSecond:
      return SplitTimestamps<1>(values, cascade);
    case TimeUnit::kMilli:
      return SplitTimestamps<1'000>(values, cascade);
    case TimeUnit::kMicro:
      return SplitTimestamps<1'000'000>(values, cascade);
    default:
      return SplitTimestamps<1'000'000'000>(values, cascade);
  }
}

// The split pays only where the values are coarser than their unit.
std::optional<Proposal> ProposeDateTimeParts(Values& values, const Cascade& cascade, double) {
  if (values.null_count() == values.count()) return std::nullopt;
  if (!cascade.permissions().Has(Form::kNegativeTimeParts) && values.range().min < 0) {
    return std::nullopt;
  }
  const TimeUnit unit = values.type().unit;
  const int64_t grain = unit == TimeUnit::kSecond  ? 60
                        : unit == TimeUnit::kMilli ? 1000
                                                   : TicksPerSecond(unit) / 1000;
  const std::vector<uint64_t>& keys = values.sample().keys;
  const size_t coarse = std::count_if(keys.begin(), keys.end(), [&](uint64_t key) {
    return static_cast<int64_t>(key) % grain == 0;
  });
  return Proposal{2 * coarse > keys.size() ? 4 * kNodeSize : kUnpromising,
                  [&values, &cascade](double) { return EncodeDateTimeParts(values, cascade); }};
}

}  // namespace

const Scheme kDecimalParts{.ids = {"vortex.decimal_byte_parts"},
                           .kinds = Scheme::kDecimals,
                           .propose = ProposeDecimalParts};

const Scheme kDateTimeParts{.ids = {"vortex.datetimeparts"},
                            .kinds = Scheme::kTimestamps,
                            .handicap = 1.1,
                            .propose = ProposeDateTimeParts};

}  // namespace wimble::vortex
