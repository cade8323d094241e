// Schemes that split decimals and timestamps into integers, and compress each part as a child.

#include <algorithm>

#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

constexpr int32_t kOnePartDigits = 18;
constexpr int32_t kTwoPartDigits = 38;
constexpr int64_t kSecondsPerDay = 86'400;

// Compresses signed integers in the narrowest type that holds them, of at least `min_width` bytes.
Encoded CompressNarrowed(const Array& integers, const Cascade& cascade, uint8_t min_width = 1) {
  NumberType number = NarrowestType(
      NumberKind::kSigned, Kernels<EncodingKernels>().integer_range(
                               *integers.type->number(), integers.values.data(), integers.length));
  number.width = std::max(number.width, min_width);
  return cascade.Compress(ResizeIntegers(integers, number, cascade.memory()));
}

// How many 64-bit parts lie below the top one: 1 or 3.
size_t LowerPartCount(const Values& values) {
  const auto* words = values.array().values.As<int64_t>();
  for (size_t row = 0; values.width() == 32 && row < values.count(); ++row, words += 4) {
    if (words[2] != words[1] >> 63 || words[3] != words[1] >> 63) return 3;
  }
  return 1;
}

Encoded EncodeWideDecimals(const Values& values, size_t lower_count, const Cascade& cascade) {
  const auto word_of_each = [&](size_t word) {
    const auto* words = values.array().values.As<uint64_t>();
    const size_t stride = values.width() / sizeof(uint64_t);
    Vec<uint64_t> part(values.memory(), values.count());
    for (size_t row = 0; row < part.size(); ++row) part[row] = words[row * stride + word];
    return part;
  };
  std::vector<Encoded> lower;
  for (size_t word = lower_count; word-- > 0;) {
    lower.push_back(cascade.Compress(NumberArray(word_of_each(word))));
  }
  const Array top = values.WithValues(kNumberTypeOf<int64_t>, word_of_each(lower_count).Finish());
  return wire::DecimalParts(CompressNarrowed(top, cascade), std::move(lower));
}

std::optional<Proposal> ProposeDecimalParts(Values& values, const Cascade& cascade, double) {
  const Permissions& permissions = cascade.permissions();
  if (values.width() <= sizeof(int64_t)) {
    const uint8_t min_width = permissions.Has(Form::kNarrowDecimalPart) ? 1 : sizeof(int64_t);
    return Proposal{0, [&values, &cascade, min_width](double) {
                      return wire::DecimalParts(
                          CompressNarrowed(values.array(), cascade, min_width), {});
                    }};
  }
  if (!permissions.HasArray("vortex.decimal_byte_parts.v2")) return std::nullopt;
  const size_t lower_count = LowerPartCount(values);
  // Readers refuse more parts than the precision can need.
  if (values.type().precision <= (lower_count == 1 ? kOnePartDigits : kTwoPartDigits)) {
    return std::nullopt;
  }
  return Proposal{0, [&values, &cascade, lower_count](double) {
                    return EncodeWideDecimals(values, lower_count, cascade);
                  }};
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
      CompressNarrowed(values.WithValues(kNumberTypeOf<int64_t>, days.Finish()), cascade),
      CompressNarrowed(NumberArray(std::move(seconds)), cascade),
      CompressNarrowed(NumberArray(std::move(subseconds)), cascade));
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

const Scheme kDecimalParts{.name = "decimal-parts",
                           .ids = {"vortex.decimal_byte_parts"},
                           .kinds = Scheme::kDecimals,
                           .propose = ProposeDecimalParts};

const Scheme kDateTimeParts{.name = "date-time-parts",
                            .ids = {"vortex.datetimeparts"},
                            .kinds = Scheme::kTimestamps,
                            .handicap = 1.1,
                            .propose = ProposeDateTimeParts};

}  // namespace wimble::vortex
