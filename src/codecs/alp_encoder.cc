#include "codecs/alp_encoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>
#include <limits>

#include "codecs/alp_powers.h"
#include "kernels/encoding.h"

namespace wimble {
namespace {

// Greater powers of ten leave no room for digits in the integers.
constexpr unsigned kFloat32Exponents = 10;
constexpr unsigned kFloat64Exponents = 18;

constexpr size_t kTrialValues = 32;  // Every pair of powers is tried on so many,
constexpr size_t kFinalists = 12;    // and the best pairs on the whole sample.
constexpr unsigned kExceptionRowBits = 16;
constexpr unsigned kMaxLeftBits = 16;
constexpr size_t kMaxLeftParts = 8;

size_t Scale(const AlpPlan& plan, size_t width, const void* values, size_t count, void* out) {
  const DecimalScales scales{
      .to_integer = {kAlpPowers[plan.exponent], kAlpInversePowers[plan.factor]},
      .to_float = {kAlpPowers[plan.factor], kAlpInversePowers[plan.exponent]}};
  return Kernels<EncodingKernels>().scale_to_integer(width, values, count, scales, out);
}

template <class Signed>
double BitsPerValue(const AlpPlan& plan, const Signed* floats, size_t count, Signed* integers) {
  constexpr Signed kFailed = std::numeric_limits<Signed>::min();
  const size_t failures = Scale(plan, sizeof(Signed), floats, count, integers);
  const double exception_bits =
      static_cast<double>(failures * (8 * sizeof(Signed) + kExceptionRowBits)) / count;
  if (failures == count) return exception_bits;
  Signed min = std::numeric_limits<Signed>::max();
  Signed max = kFailed;
  for (size_t i = 0; i < count; ++i) {
    min = std::min(min, integers[i] == kFailed ? min : integers[i]);
    max = std::max(max, integers[i]);
  }
  return std::bit_width(static_cast<uint64_t>(max - min)) + exception_bits;
}

template <class Signed>
AlpPlan Plan(std::span<const uint64_t> sample, unsigned exponents, Memory& memory) {
  Vec<Signed> floats(memory, sample.size());
  Vec<Signed> integers(memory, sample.size());
  std::copy(sample.begin(), sample.end(), floats.begin());
  std::array<Signed, kTrialValues> few;
  const size_t few_count = std::min(few.size(), sample.size());
  for (size_t i = 0; i < few_count; ++i) few[i] = floats[i * sample.size() / few_count];

  std::vector<AlpPlan> plans;
  for (unsigned exponent = exponents; exponent-- > 0;) {
    for (unsigned factor = 0; factor <= exponent; ++factor) {
      AlpPlan& plan = plans.emplace_back(AlpPlan{exponent, factor});
      plan.bits_per_value = BitsPerValue(plan, few.data(), few_count, integers.data());
    }
  }
  const auto smaller = [](const AlpPlan& a, const AlpPlan& b) {
    return a.bits_per_value < b.bits_per_value;
  };
  std::stable_sort(plans.begin(), plans.end(), smaller);
  plans.resize(kFinalists);
  for (AlpPlan& plan : plans) {
    plan.bits_per_value = BitsPerValue(plan, floats.data(), floats.size(), integers.data());
  }
  return *std::min_element(plans.begin(), plans.end(), smaller);
}

template <class Signed>
void TakeExceptions(std::span<Signed> integers, Vec<uint32_t>& exceptions) {
  constexpr Signed kFailed = std::numeric_limits<Signed>::min();
  const auto first =
      std::find_if(integers.begin(), integers.end(), [](Signed x) { return x != kFailed; });
  Signed previous = first == integers.end() ? 0 : *first;
  for (size_t row = 0; row < integers.size(); ++row) {
    if (integers[row] == kFailed) {
      exceptions.Push(row);
      integers[row] = previous;
    }
    previous = integers[row];
  }
}

template <class Bits>
void Split(const AlpRdPlan& plan, const Bits* values, AlpRdParts& parts, Memory& memory) {
  constexpr uint8_t kAbsent = 0xFF;
  const unsigned shift = plan.right_bit_width;
  Vec<uint8_t> code_of(memory, size_t{1} << (8 * sizeof(Bits) - shift), kAbsent);
  for (size_t code = 0; code < plan.dictionary.size(); ++code)
    code_of[plan.dictionary[code]] = code;
  Bits* right_parts = parts.right_parts.Mutable<Bits>();
  for (size_t row = 0; row < parts.codes.size(); ++row) {
    const Bits left = values[row] >> shift;
    right_parts[row] = values[row] ^ left << shift;
    parts.codes[row] = code_of[left];
    if (parts.codes[row] != kAbsent) continue;
    parts.codes[row] = 0;
    parts.exceptions.Push(row);
    parts.exception_parts.Push(left);
  }
}

}  // namespace

AlpPlan PlanAlp(size_t width, std::span<const uint64_t> sample, Memory& memory) {
  return width == sizeof(float) ? Plan<int32_t>(sample, kFloat32Exponents, memory)
                                : Plan<int64_t>(sample, kFloat64Exponents, memory);
}

AlpIntegers EncodeAlp(const AlpPlan& plan, size_t width, const void* values, size_t count,
                      Memory& memory) {
  AlpIntegers result{memory.Allocate(count * width), Vec<uint32_t>(memory)};
  const size_t failures = Scale(plan, width, values, count, result.integers.Mutable());
  if (failures == 0) return result;
  result.exceptions.Reserve(failures);
  if (width == sizeof(float)) {
    TakeExceptions(std::span(result.integers.Mutable<int32_t>(), count), result.exceptions);
  } else {
    TakeExceptions(std::span(result.integers.Mutable<int64_t>(), count), result.exceptions);
  }
  return result;
}

AlpRdPlan PlanAlpRd(size_t width, std::span<const uint64_t> sample) {
  const unsigned bits = 8 * width;
  std::vector<uint16_t> tops;
  for (const uint64_t value : sample) tops.push_back(value >> (bits - kMaxLeftBits));
  std::sort(tops.begin(), tops.end());

  AlpRdPlan best{.bits_per_value = std::numeric_limits<double>::infinity()};
  std::vector<std::pair<size_t, uint16_t>> counted;
  for (unsigned left_bits = kMaxLeftBits; left_bits > 0; --left_bits) {
    counted.clear();
    for (const uint16_t top : tops) {
      const uint16_t left = top >> (kMaxLeftBits - left_bits);
      if (counted.empty() || counted.back().second != left) counted.emplace_back(0, left);
      ++counted.back().first;
    }
    const size_t most = std::min(counted.size(), kMaxLeftParts);
    std::partial_sort(counted.begin(), counted.begin() + most, counted.end(), std::greater());
    AlpRdPlan plan{.right_bit_width = bits - left_bits};
    size_t misses = tops.size();
    for (size_t code = 0; code < most; ++code) {
      plan.dictionary.push_back(counted[code].second);
      misses -= counted[code].first;
      plan.bits_per_value =
          plan.right_bit_width + std::bit_width(code) +
          static_cast<double>(misses * (kMaxLeftBits + kExceptionRowBits)) / tops.size();
      if (plan.bits_per_value < best.bits_per_value) best = plan;
    }
  }
  return best;
}

AlpRdParts EncodeAlpRd(const AlpRdPlan& plan, size_t width, const void* values, size_t count,
                       Memory& memory) {
  AlpRdParts parts{Vec<uint16_t>(memory, count), memory.Allocate(count * width),
                   Vec<uint32_t>(memory), Vec<uint16_t>(memory)};
  if (width == sizeof(float)) {
    Split(plan, static_cast<const uint32_t*>(values), parts, memory);
  } else {
    Split(plan, static_cast<const uint64_t*>(values), parts, memory);
  }
  return parts;
}

}  // namespace wimble
