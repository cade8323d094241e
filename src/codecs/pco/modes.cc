#include "codecs/pco/modes.h"

#include <cmath>
#include <type_traits>

#include "codecs/pco/bit_stream.h"

namespace wimble::pco {
namespace {

// Throughout, U is the unsigned type that holds a number's bits.
template <class U>
constexpr U kSign = static_cast<U>(Middle(8 * sizeof(U)));
template <class U>
constexpr unsigned kMantissaBits = MantissaBits({NumberKind::kFloat, sizeof(U)});
template <class U>
using Float = std::conditional_t<sizeof(U) == 8, double, float>;

// All ones if the top bit is set, or else zero.
template <class U>
U SpreadSign(U bits) {
  return static_cast<U>(static_cast<std::make_signed_t<U>>(bits) >> (8 * sizeof(U) - 1));
}
template <class U>
U OrderFloat(U bits) {
  return bits ^ (SpreadSign(bits) | kSign<U>);
}
template <class U>
U UnorderFloat(U latent) {
  return latent ^ (SpreadSign(static_cast<U>(~latent)) | kSign<U>);
}

// Integers are ordered by flipping these bits, and unordered likewise.
template <class U>
U IntegerFlip(NumberType type) {
  return type.kind == NumberKind::kSigned ? kSign<U> : 0;
}

constexpr uint16_t kHalfInfinity = 0x7C00;
constexpr uint16_t kHalfQuiet = 0x0200;

// For finite halves.
float HalfToFloat(uint16_t half) {
  const int exponent = (half & kHalfInfinity) >> 10;
  const int significand = (half & 0x3FF) | (exponent == 0 ? 0 : 0x400);
  const float magnitude = std::ldexp(static_cast<float>(significand), std::max(exponent, 1) - 25);
  return half >= kSign<uint16_t> ? -magnitude : magnitude;
}

// Rounds to the nearest half, ties to even. Not for NaNs.
uint16_t FloatToHalf(float value) {
  const int sign = std::signbit(value) ? kSign<uint16_t> : 0;
  const int exponent = std::max(std::ilogb(value), -14);
  // A carry out of the significand steps the exponent, up to infinity.
  const auto significand = static_cast<int>(std::rint(std::ldexp(std::abs(value), 10 - exponent)));
  return static_cast<uint16_t>(sign |
                               std::min<int>(((exponent + 14) << 10) + significand, kHalfInfinity));
}

// `base` is finite and not zero.
template <class U>
U MultiplyFloats(U factor, U base) {
  if constexpr (sizeof(U) > 2) {
    return std::bit_cast<U>(std::bit_cast<Float<U>>(factor) * std::bit_cast<Float<U>>(base));
  } else {
    const int magnitude = factor & ~kSign<U>;
    if (magnitude > kHalfInfinity) return factor | kHalfQuiet;
    if (magnitude == kHalfInfinity) return factor ^ (base & kSign<U>);
    return FloatToHalf(HalfToFloat(factor) * HalfToFloat(base));
  }
}

// From this power of two on, every float is an integer. Below it, adding it to a float leaves the
// nearest integer in the mantissa, which converts either way without leaving vector registers.
template <class U>
constexpr U kDenseRank = U{1} << kMantissaBits<U>;
template <class U>
constexpr auto kRounder = static_cast<Float<U>>(kDenseRank<U>);

// The bits of an integer, up to kDenseRank, as a float.
template <class U>
U SmallWholeFloat(U rank) {
  if constexpr (sizeof(U) > 2) {
    const auto shifted = std::bit_cast<Float<U>>(std::bit_cast<U>(kRounder<U>) + rank);
    return std::bit_cast<U>(shifted - kRounder<U>);
  } else {
    return FloatToHalf(rank);
  }
}

// whole(), in the formula for float multiples.
template <class U>
[[gnu::always_inline]] inline U WholeFloat(U latent) {
  const U negative = SpreadSign(static_cast<U>(~latent));
  const U rank = static_cast<U>((latent ^ negative) & ~kSign<U>);
  const U excess = static_cast<U>(rank - kDenseRank<U>);
  const U dense_steps = static_cast<U>(excess & ~SpreadSign(excess));
  const U magnitude = SmallWholeFloat(static_cast<U>(rank - dense_steps)) + dense_steps;
  return magnitude ^ (negative & kSign<U>);
}

// A shortcut for factors below kDenseRank, a positive base, and adjustments that keep the sign.
// Returns false, having written nothing of use, if it met any others.
template <class U>
bool JoinOrdinaryMultiples(U base, const uint64_t* primary, const uint64_t* secondary, size_t count,
                           U* __restrict numbers) {
  U ranks = 0;
  U signs = base;
  for (size_t i = 0; i < count; ++i) {
    const auto latent = static_cast<U>(primary[i]);
    const U positive = SpreadSign(latent);
    const U rank = latent ^ positive ^ (kSign<U> - 1);
    const U adjustment = static_cast<U>(secondary[i]) ^ kSign<U>;
    const U outward = positive - (adjustment ^ positive);  // Negated for a negative number.
    const U magnitude = MultiplyFloats(SmallWholeFloat(rank), base) + outward;
    numbers[i] = magnitude | (~latent & kSign<U>);
    ranks |= rank;
    signs |= magnitude;
  }
  return ranks < kDenseRank<U> && signs < kSign<U>;
}

template <class U>
void JoinFloatMultiples(U base, const uint64_t* primary, const uint64_t* secondary, size_t count,
                        U* __restrict numbers) {
  if constexpr (sizeof(U) > 2) {
    if (JoinOrdinaryMultiples(base, primary, secondary, count, numbers)) return;
  }
  for (size_t i = 0; i < count; ++i) {
    const U product = MultiplyFloats(WholeFloat(static_cast<U>(primary[i])), base);
    numbers[i] = UnorderFloat(static_cast<U>(OrderFloat(product) + secondary[i] + kSign<U>));
  }
}

template <class U>
void SplitFloatMultiples(U base, const uint8_t* numbers, size_t count, uint64_t* __restrict primary,
                         uint64_t* __restrict secondary) {
  using F = Float<U>;
  const F inverse = 1 / std::bit_cast<F>(base);
  const auto latent_of = [](U number, U rank) { return SpreadSign(number) ^ (kSign<U> | rank); };
  const auto adjustment_of = [&](U number, U factor) {
    return static_cast<U>(OrderFloat(number) - OrderFloat(MultiplyFloats(factor, base)) + kSign<U>);
  };

  U ranks = 0;
  for (size_t i = 0; i < count; ++i) {
    const auto number = LoadAt<U>(numbers + i * sizeof(U));
    const F rounded = std::abs(std::bit_cast<F>(number) * inverse) + kRounder<U>;
    const U rank = std::bit_cast<U>(rounded) - std::bit_cast<U>(kRounder<U>);
    const U factor = std::bit_cast<U>(rounded - kRounder<U>) | (number & kSign<U>);
    primary[i] = latent_of(number, rank);
    secondary[i] = adjustment_of(number, factor);
    ranks |= rank;
  }
  if (ranks < kDenseRank<U>) return;

  // Redoes the factors that were too large, infinite or NaN.
  for (size_t i = 0; i < count; ++i) {
    const auto number = LoadAt<U>(numbers + i * sizeof(U));
    const F factor = std::abs(std::bit_cast<F>(number) * inverse);
    if (factor < kRounder<U>) continue;
    const U rank = kDenseRank<U> + std::bit_cast<U>(factor) - std::bit_cast<U>(kRounder<U>);
    primary[i] = latent_of(number, rank);
    secondary[i] = adjustment_of(number, WholeFloat(static_cast<U>(primary[i])));
  }
}

template <class U>
void Split(NumberType type, const Mode& mode, const uint8_t* numbers, size_t count,
           uint64_t* __restrict primary, uint64_t* __restrict secondary) {
  const auto number = [numbers](size_t i) { return LoadAt<U>(numbers + i * sizeof(U)); };
  const U flip = IntegerFlip<U>(type);
  const uint64_t parameter = mode.parameter;
  switch (mode.kind) {
    case Mode::Kind::kClassic:
      if (type.kind == NumberKind::kFloat) {
        for (size_t i = 0; i < count; ++i) primary[i] = OrderFloat(number(i));
      } else {
        for (size_t i = 0; i < count; ++i) primary[i] = number(i) ^ flip;
      }
      break;
    case Mode::Kind::kIntMultiple: {
      // Multiplying by the reciprocal gives the quotient, or one less.
      const __uint128_t reciprocal = ~uint64_t{0} / parameter;
      for (size_t i = 0; i < count; ++i) {
        const uint64_t latent = number(i) ^ flip;
        auto quotient = static_cast<uint64_t>(latent * reciprocal >> 64);
        quotient += latent - quotient * parameter >= parameter ? 1 : 0;
        primary[i] = quotient;
        secondary[i] = latent - quotient * parameter;
      }
      break;
    }
    case Mode::Kind::kFloatMultiple:
      assert(sizeof(U) > 2);
      if constexpr (sizeof(U) > 2) {
        const U base = UnorderFloat(static_cast<U>(parameter));
        SplitFloatMultiples(base, numbers, count, primary, secondary);
      }
      break;
    case Mode::Kind::kQuantized: {
      const uint64_t low_bits = LowBits(static_cast<unsigned>(parameter));
      for (size_t i = 0; i < count; ++i) {
        primary[i] = uint64_t{OrderFloat(number(i))} >> parameter;
        secondary[i] = number(i) & low_bits;
      }
      break;
    }
    case Mode::Kind::kDictionary:
      assert(false);
  }
}

template <class U>
void JoinClassic(NumberType type, const uint64_t* latents, size_t count, U* __restrict numbers) {
  if (type.kind == NumberKind::kFloat) {
    for (size_t i = 0; i < count; ++i) numbers[i] = UnorderFloat(static_cast<U>(latents[i]));
  } else {
    const U flip = IntegerFlip<U>(type);
    for (size_t i = 0; i < count; ++i) numbers[i] = static_cast<U>(latents[i]) ^ flip;
  }
}

template <class U>
void Join(NumberType type, const Mode& mode, const uint64_t* primary, const uint64_t* secondary,
          size_t count, U* __restrict numbers) {
  const uint64_t parameter = mode.parameter;
  switch (mode.kind) {
    case Mode::Kind::kClassic:
      JoinClassic(type, primary, count, numbers);
      break;
    case Mode::Kind::kIntMultiple: {
      const U flip = IntegerFlip<U>(type);
      for (size_t i = 0; i < count; ++i) {
        numbers[i] = static_cast<U>(primary[i] * parameter + secondary[i]) ^ flip;
      }
      break;
    }
    case Mode::Kind::kFloatMultiple:
      JoinFloatMultiples(UnorderFloat(static_cast<U>(parameter)), primary, secondary, count,
                         numbers);
      break;
    case Mode::Kind::kQuantized: {
      const auto low_bits = static_cast<U>(LowBits(static_cast<unsigned>(parameter)));
      for (size_t i = 0; i < count; ++i) {
        const auto high = static_cast<U>(primary[i] << parameter);
        // A negative number's latent has its bits inverted.
        const U negative = SpreadSign(static_cast<U>(~high));
        const auto low = static_cast<U>((secondary[i] ^ negative) + (negative & (low_bits + 1)));
        numbers[i] = UnorderFloat(static_cast<U>(high + low));
      }
      break;
    }
    case Mode::Kind::kDictionary: {
      const std::span entries(mode.dictionary.As<uint64_t>(), mode.dictionary.size() / 8);
      for (size_t i = 0; i < count; ++i) {
        const auto index = static_cast<uint32_t>(primary[i]);
        if (index >= entries.size()) {
          throw CorruptError("pco index {} is past a dictionary of {}", index, entries.size());
        }
        JoinClassic(type, &entries[index], 1, numbers + i);
      }
      break;
    }
  }
}

template <class Action>
void WithUnsigned(NumberType type, const Action& action) {
  if (type.width == 2) return action(uint16_t{});
  if (type.width == 4) return action(uint32_t{});
  return action(uint64_t{});
}

}  // namespace

void SplitNumbers(NumberType type, const Mode& mode, const void* numbers, size_t count,
                  uint64_t* primary, uint64_t* secondary) {
  WithUnsigned(type, [&]<class U>(U) {
    Split<U>(type, mode, static_cast<const uint8_t*>(numbers), count, primary, secondary);
  });
}

void JoinLatents(NumberType type, const Mode& mode, const uint64_t* primary,
                 const uint64_t* secondary, size_t count, void* numbers) {
  WithUnsigned(type, [&]<class U>(U) {
    Join(type, mode, primary, secondary, count, static_cast<U*>(numbers));
  });
}

Mode FloatMultipleMode(NumberType type, double base) {
  return {Mode::Kind::kFloatMultiple,
          type.width == 8 ? OrderFloat(std::bit_cast<uint64_t>(base))
                          : OrderFloat(std::bit_cast<uint32_t>(static_cast<float>(base)))};
}

}  // namespace wimble::pco
