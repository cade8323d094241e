#include "expr/values/int256.h"

#include <array>

#include "base/format.h"

namespace wimble {
namespace {

using Limbs = std::array<uint64_t, 4>;  // Unsigned, low first.

bool IsNegative(const Int256& value) { return value.high < 0; }
bool FitsInt128(const Int256& value) { return value == Truncate<Int128>(value); }

Limbs Magnitude(const Int256& value) {
  return std::bit_cast<Limbs>(IsNegative(value) ? Negate(value) : value);
}

Int256 WithSign(const Limbs& magnitude, bool negative) {
  const auto value = std::bit_cast<Int256>(magnitude);
  return negative ? Negate(value) : value;
}

// Divides in place, and returns the remainder.
uint64_t DivideByLimb(Limbs& limbs, uint64_t divisor) {
  UInt128 rest = 0;
  for (size_t i = limbs.size(); i-- > 0;) {
    rest = rest << 64 | limbs[i];
    limbs[i] = static_cast<uint64_t>(rest / divisor);
    rest %= divisor;
  }
  return static_cast<uint64_t>(rest);
}

// The same for any divisor of at most 2^255, a bit at a time.
Limbs DivideByLimbs(Limbs& limbs, const Limbs& divisor) {
  Int256 rest;
  for (size_t bit = 256; bit-- > 0;) {
    uint64_t& limb = limbs[bit / 64];
    const uint64_t mask = uint64_t{1} << (bit % 64);
    AddOverflows(rest, rest, rest);
    rest.low |= (limb & mask) != 0 ? 1 : 0;
    Int256 reduced;
    SubtractOverflows(rest, std::bit_cast<Int256>(divisor), reduced);
    if (IsNegative(reduced)) {
      limb &= ~mask;
    } else {
      limb |= mask;
      rest = reduced;
    }
  }
  return std::bit_cast<Limbs>(rest);
}

}  // namespace

bool AddOverflows(Int256 a, Int256 b, Int256& sum) {
  sum.low = a.low + b.low;
  const UInt128 carry = sum.low < a.low ? 1 : 0;
  sum.high = static_cast<Int128>(static_cast<UInt128>(a.high) + b.high + carry);
  return IsNegative(a) == IsNegative(b) && IsNegative(sum) != IsNegative(a);
}

bool SubtractOverflows(Int256 a, Int256 b, Int256& difference) {
  difference.low = a.low - b.low;
  const UInt128 borrow = a.low < b.low ? 1 : 0;
  difference.high = static_cast<Int128>(static_cast<UInt128>(a.high) - b.high - borrow);
  return IsNegative(a) != IsNegative(b) && IsNegative(difference) != IsNegative(a);
}

bool MultiplyOverflows(Int256 a, Int256 b, Int256& product) {
  const Limbs x = Magnitude(a);
  const Limbs y = Magnitude(b);
  std::array<uint64_t, 8> wide{};
  for (size_t i = 0; i < x.size(); ++i) {
    UInt128 carry = 0;
    for (size_t j = 0; j < y.size(); ++j) {
      carry += UInt128{x[i]} * y[j] + wide[i + j];
      wide[i + j] = static_cast<uint64_t>(carry);
      carry >>= 64;
    }
    wide[i + y.size()] = static_cast<uint64_t>(carry);
  }
  const bool negative = IsNegative(a) != IsNegative(b);
  product = WithSign({wide[0], wide[1], wide[2], wide[3]}, negative);
  return (wide[4] | wide[5] | wide[6] | wide[7]) != 0 ||
         (product != Int256() && IsNegative(product) != negative);
}

Division<Int256> Divide(Int256 a, Int256 b) {
  if (FitsInt128(a) && FitsInt128(b) && b != Int256(-1)) {
    const auto [quotient, remainder] = Divide(Truncate<Int128>(a), Truncate<Int128>(b));
    return {quotient, remainder};
  }
  Limbs quotient = Magnitude(a);
  const Limbs divisor = Magnitude(b);
  const Limbs remainder = divisor == Limbs{divisor[0]} ? Limbs{DivideByLimb(quotient, divisor[0])}
                                                       : DivideByLimbs(quotient, divisor);
  return {WithSign(quotient, IsNegative(a) != IsNegative(b)), WithSign(remainder, IsNegative(a))};
}

Int256 PowerOfTen(int64_t exponent) {
  static const auto powers = [] {
    std::array<Int256, 78> table{1};
    for (size_t i = 1; i < table.size(); ++i) {
      table[i] = SaturatingMultiply<Int256>(table[i - 1], 10);
    }
    return table;
  }();
  return powers[std::clamp<int64_t>(exponent, 0, powers.size() - 1)];
}

std::string Digits(Int256 value) {
  constexpr uint64_t kNineteenDigits = 10'000'000'000'000'000'000U;
  Limbs rest = Magnitude(value);
  std::string low_digits;
  while (rest != Limbs{rest[0]}) {
    low_digits.insert(0, Format("{:019}", DivideByLimb(rest, kNineteenDigits)));
  }
  return std::to_string(rest[0]) + low_digits;
}

}  // namespace wimble
