// Checked arithmetic with one spelling for int64_t, Int128 and Int256.
#pragma once

#include <string>

#include "base/numbers.h"

namespace wimble {

template <class T>
constexpr T Greatest() {
  if constexpr (std::is_same_v<T, Int256>) {
    Int256 value(-1);
    value.high = kMaxInt128;
    return value;
  } else {
    return static_cast<T>(kMaxInt128 >> (128 - 8 * sizeof(T)));
  }
}

template <class T>
constexpr T Least() {
  if constexpr (std::is_same_v<T, Int256>) {
    Int256 value;
    value.high = kMinInt128;
    return value;
  } else {
    return -Greatest<T>() - 1;
  }
}

// The low bits of `value`.
template <class T>
constexpr T Truncate(const Int256& value) {
  if constexpr (std::is_same_v<T, Int256>) {
    return value;
  } else {
    return static_cast<T>(value.low);
  }
}

template <class T>
constexpr T Saturate(const Int256& value) {
  return Truncate<T>(std::clamp<Int256>(value, Least<T>(), Greatest<T>()));
}

// Each stores the wrapped result, and returns whether it differs from the true one.
template <class T>
bool AddOverflows(T a, T b, T& sum) {
  return __builtin_add_overflow(a, b, &sum);
}
template <class T>
bool SubtractOverflows(T a, T b, T& difference) {
  return __builtin_sub_overflow(a, b, &difference);
}
template <class T>
bool MultiplyOverflows(T a, T b, T& product) {
  return __builtin_mul_overflow(a, b, &product);
}
bool AddOverflows(Int256 a, Int256 b, Int256& sum);
bool SubtractOverflows(Int256 a, Int256 b, Int256& difference);
bool MultiplyOverflows(Int256 a, Int256 b, Int256& product);

template <class T>
T SaturatingAdd(T a, T b) {
  T sum{};
  if (!AddOverflows(a, b, sum)) return sum;
  return a < T{0} ? Least<T>() : Greatest<T>();
}
template <class T>
T SaturatingMultiply(T a, T b) {
  T product{};
  if (!MultiplyOverflows(a, b, product)) return product;
  return (a < T{0}) != (b < T{0}) ? Least<T>() : Greatest<T>();
}

// The least value stays as it is.
template <class T>
T Negate(T value) {
  SubtractOverflows(T{0}, value, value);
  return value;
}

template <class T>
struct Division {
  T quotient;
  T remainder;
};

// Rounds toward zero. `b` is not 0. The least value divided by -1 wraps.
template <class T>
Division<T> Divide(T a, T b) {
  return b == -1 ? Division<T>{Negate(a), 0} : Division<T>{a / b, a % b};
}
Division<Int256> Divide(Int256 a, Int256 b);

// Rounds down, leaving a remainder that is not negative. `b` is positive.
template <class T>
Division<T> FloorDivide(T a, T b) {
  Division<T> result = Divide(a, b);
  if (result.remainder < T{0}) {
    SubtractOverflows(result.quotient, T{1}, result.quotient);
    AddOverflows(result.remainder, b, result.remainder);
  }
  return result;
}

// Saturates above 10^76.
Int256 PowerOfTen(int64_t exponent);

// The decimal digits of the magnitude.
std::string Digits(Int256 value);

}  // namespace wimble
