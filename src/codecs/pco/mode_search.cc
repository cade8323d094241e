#include "codecs/pco/mode_search.h"

#include <array>
#include <cmath>
#include <numeric>
#include <optional>

#include "codecs/pco/bit_stream.h"
#include "codecs/pco/modes.h"
#include "codecs/pco/sampling.h"

namespace wimble::pco {
namespace {

constexpr size_t kSampleSize = 128;

// Returns the bits of at most `size_limit` numbers, without the sign if they are floats.
// Zeros and repeats say nothing about structure, so it looks a little way past them.
Vec<uint64_t> SampleTelling(NumberType type, const void* numbers, size_t count, size_t size_limit,
                            Memory& memory) {
  const size_t patience = std::min<size_t>(count / size_limit + 1, 32);
  const uint64_t sign = Middle(type.bits());
  const uint64_t keep = type.kind == NumberKind::kFloat ? ~sign : ~uint64_t{0};
  const uint64_t flip = type.kind == NumberKind::kSigned ? sign : 0;
  const auto bits_at = [&](size_t i) -> uint64_t {
    const uint8_t* number = static_cast<const uint8_t*>(numbers) + i * type.width;
    if (type.width == 2) return LoadAt<uint16_t>(number);
    return type.width == 4 ? LoadAt<uint32_t>(number) : LoadAt<uint64_t>(number);
  };

  Vec<uint64_t> sample(memory, std::min(count, size_limit));
  const SamplePositions positions(count, sample.size());
  uint64_t previous = 0;
  size_t size = 0;
  for (size_t i = 0; i < sample.size(); ++i) {
    for (size_t at = positions[i], end = std::min(count, at + patience); at < end; ++at) {
      const uint64_t bits = bits_at(at) & keep;
      if (bits == 0 || bits == previous) continue;
      previous = bits;
      sample[size++] = bits ^ flip;
      break;
    }
  }
  sample.Resize(size);
  return sample;
}

// As SampleTelling, but distinct and ascending. Looks harder where little was found.
Vec<uint64_t> SampleDistinct(NumberType type, const void* numbers, size_t count, Memory& memory) {
  Vec<uint64_t> sample = SampleTelling(type, numbers, count, kSampleSize, memory);
  if (sample.size() < kSampleSize / 4 && type.kind == NumberKind::kFloat) {
    sample = SampleTelling(type, numbers, count, 16 * kSampleSize, memory);
  }
  SortSample(sample);
  sample.Resize(static_cast<size_t>(std::unique(sample.begin(), sample.end()) - sample.begin()));
  return sample;
}

// The step between ascending integers, or 1. The steps within three multiples of a base have it as
// their greatest common divisor 61% of the time, so a vote finds it despite some exceptions.
uint64_t CommonStep(std::span<const uint64_t> sorted) {
  constexpr size_t kMaxVoters = 24;
  const size_t voters = std::min(sorted.size() / 3, kMaxVoters);
  std::array<uint64_t, kMaxVoters> votes;
  for (size_t i = 0; i < voters; ++i) {
    const uint64_t* triple = &sorted[i * sorted.size() / voters];
    votes[i] = std::gcd(triple[1] - triple[0], triple[2] - triple[1]);
  }
  uint64_t winner = 1;
  ptrdiff_t most = 0;
  for (size_t i = 0; i < voters; ++i) {
    const ptrdiff_t count = std::count(votes.data(), votes.data() + voters, votes[i]);
    if (count > most || (count == most && votes[i] < winner)) {
      most = count;
      winner = votes[i];
    }
  }
  return most >= 3 ? std::max<uint64_t>(winner, 1) : 1;
}

// The count of low bits that, being zero in most numbers, saves the most.
unsigned CommonZeroBits(std::span<const uint64_t> sample, unsigned mantissa_bits) {
  std::array<size_t, 65> with_zeros{};
  for (const uint64_t bits : sample) {
    ++with_zeros[std::min(static_cast<unsigned>(std::countr_zero(bits)), mantissa_bits)];
  }
  unsigned best = 0;
  size_t best_saving = sample.size();  // Chance alone saves less than a bit for each.
  size_t having = 0;
  for (unsigned zeros = mantissa_bits; zeros > 0; --zeros) {
    having += with_zeros[zeros];
    if (having * zeros > best_saving) {
      best_saving = having * zeros;
      best = zeros;
    }
  }
  return best;
}

// Looks for a base of which most of some floats are nearly multiples.
class BaseSearch {
 public:
  // `sample` is as SampleDistinct returns it.
  BaseSearch(NumberType type, const Vec<uint64_t>& sample)
      : values_(sample.memory()),
        epsilon_(std::ldexp(1.0, -static_cast<int>(MantissaBits(type)))),
        // Clear of the type's limits, so that any base found and its inverse are normal.
        limit_(type.width == 4 ? 0x1p100 : 0x1p960) {
    values_.Reserve(sample.size());
    for (const uint64_t bits : sample) {
      const double value = type.width == 4 ? std::bit_cast<float>(static_cast<uint32_t>(bits))
                                           : std::bit_cast<double>(bits);
      if (value > 1 / limit_ && value < limit_) values_.Push(value);
    }
  }

  std::optional<double> Find() {
    if (values_.empty()) return std::nullopt;
    const double median = values_[values_.size() / 2];
    for (double scale = 1; scale <= 1e22 && median * scale * epsilon_ < 1; scale *= 10) Try(scale);
    Try(BinaryScale());
    if (const double base = ApproximateDivisor(); base > 0) Try(1 / base);
    if (best_scale_ == 0) return std::nullopt;

    // Hundredths may all be quarters.
    Vec<uint64_t> factors(values_.memory());
    for (const double value : values_) {
      const double factor = value * best_scale_;
      if (SavedBits(factor) > 0) factors.Push(static_cast<uint64_t>(Round(factor)));
    }
    const uint64_t step = std::gcd(CommonStep(factors), factors[factors.size() / 2]);
    return static_cast<double>(step) / best_scale_;
  }

 private:
  // For values from 0 to 2^52.
  static double Round(double value) { return value + 0x1p52 - 0x1p52; }

  // If `factor` is an integer but for rounding, how many bits of it that fact predicts; else 0.
  int SavedBits(double factor) const {
    const double tolerance = factor * epsilon_;
    if (tolerance >= 0.25 || std::abs(factor - Round(factor)) > tolerance) return 0;
    return 1021 - static_cast<int>(std::bit_cast<uint64_t>(tolerance) >> 52);
  }

  // Keeps `scale`, the inverse of a base, if it is clearly the best so far.
  void Try(double scale) {
    int saved = 0;
    size_t hits = 0;
    for (const double value : values_) {
      const int bits = SavedBits(value * scale);
      saved += bits;
      hits += bits > 0 ? 1 : 0;
    }
    if (2 * hits > values_.size() && saved > best_saved_ + static_cast<int>(hits / 4)) {
      best_saved_ = saved;
      best_scale_ = scale;
    }
  }

  // The power of two that makes integers of nine values in ten.
  double BinaryScale() const {
    Vec<uint64_t> lowest_bits(values_.memory(), values_.size());  // As biased exponents.
    for (size_t i = 0; i < values_.size(); ++i) {
      const auto bits = std::bit_cast<uint64_t>(values_[i]);
      lowest_bits[i] = (bits >> 52) + static_cast<uint64_t>(std::min(std::countr_zero(bits), 52));
    }
    SortSample(lowest_bits);
    return std::ldexp(1.0, 1075 - static_cast<int>(lowest_bits[values_.size() / 10]));
  }

  // Euclid's algorithm, stopping at a remainder that rounding could explain. Returns 0 if by then
  // the divisor is itself lost in the error.
  double PairDivisor(double small, double large) const {
    double small_error = small * epsilon_;
    double large_error = large * epsilon_;
    while (small > 8 * small_error && large / small < 0x1p50) {
      const double quotient = Round(large / small);
      const double remainder = std::abs(large - quotient * small);
      const double error = large_error + quotient * small_error;
      if (remainder <= error) return small > 8 * error ? small : 0;
      large = std::exchange(small, remainder);
      large_error = std::exchange(small_error, error);
    }
    return 0;
  }

  // Any other base, such as 1/255, or 0.
  double ApproximateDivisor() const {
    std::array<double, 16> divisors;
    const size_t pairs = std::min(divisors.size(), values_.size() / 2);
    size_t found = 0;
    for (size_t i = 0; i < pairs; ++i) {
      const double divisor = PairDivisor(values_[i], values_[2 * pairs - 1 - i]);
      if (divisor > 0) divisors[found++] = divisor;
    }
    if (2 * found <= pairs) return 0;
    // Most pairs give the base, and the rest multiples of it. Each larger value sharpens it.
    std::nth_element(divisors.data(), divisors.data() + found / 4, divisors.data() + found);
    double base = divisors[found / 4];
    for (const double value : values_) {
      const double factor = value / base;
      if (factor > 0.5 && factor < 0x1p50 && std::abs(factor - Round(factor)) < 0.05) {
        base = value / Round(factor);
      }
    }
    return base;
  }

  Vec<double> values_;  // Positive and ascending.
  double epsilon_;
  double limit_;
  double best_scale_ = 0;
  int best_saved_ = 0;
};

}  // namespace

std::vector<Mode> SuggestModes(NumberType type, const void* numbers, size_t count, Memory& memory) {
  const Vec<uint64_t> sample = SampleDistinct(type, numbers, count, memory);
  std::vector<Mode> modes;
  if (type.kind != NumberKind::kFloat) {
    const uint64_t step = CommonStep(sample);
    if (step > 1) modes.push_back({Mode::Kind::kIntMultiple, step});
    return modes;
  }
  if (type.width > 2) {
    const std::optional<double> base = BaseSearch(type, sample).Find();
    if (base) modes.push_back(FloatMultipleMode(type, *base));
  }
  const unsigned zero_bits = CommonZeroBits(sample, MantissaBits(type));
  if (zero_bits > 0) modes.push_back({Mode::Kind::kQuantized, zero_bits});
  return modes;
}

}  // namespace wimble::pco
