#include "kernels/encoding.h"

namespace wimble {
namespace {

template <class Signed>
constexpr auto kGreatest = static_cast<Signed>((uint64_t{1} << (8 * sizeof(Signed) - 1)) - 1);
template <class Signed>
constexpr Signed kLeast = -kGreatest<Signed> - 1;

template <class T>
IntegerExtremes RangeOf(const T* values, size_t count) {
  T min = values[0];
  T max = values[0];
  for (size_t i = 0; i < count; ++i) {
    min = values[i] < min ? values[i] : min;
    max = values[i] > max ? values[i] : max;
  }
  return {min, max};
}

IntegerExtremes RangeOfIntegers(NumberType type, const void* values, size_t count) {
  return VisitUnsigned(type.width, [&]<class T>(T) {
    return type.kind == NumberKind::kSigned
               ? RangeOf(static_cast<const std::make_signed_t<T>*>(values), count)
               : RangeOf(static_cast<const T*>(values), count);
  });
}

template <class Signed>
FloatExtremes RangeOfBits(const void* values, size_t count, Signed infinity) {
  const auto* bits = static_cast<const Signed*>(values);
  Signed min = kGreatest<Signed>;
  Signed max = kLeast<Signed>;
  uint64_t nan_count = 0;
  for (size_t i = 0; i < count; ++i) {
    const Signed nan = -Signed{(bits[i] & kGreatest<Signed>) > infinity};
    const Signed ordered = FlipToTotalOrder(bits[i]) & ~nan;
    const Signed low = ordered | (kGreatest<Signed> & nan);
    const Signed high = ordered | (kLeast<Signed> & nan);
    min = low < min ? low : min;
    max = high > max ? high : max;
    nan_count += nan & 1;
  }
  return {min, max, nan_count};
}

FloatExtremes RangeOfFloats(size_t width, const void* values, size_t count) {
  if (width == 2) return RangeOfBits<int16_t>(values, count, 0x7C00);
  if (width == 4) return RangeOfBits<int32_t>(values, count, 0x7F800000);
  return RangeOfBits<int64_t>(values, count, 0x7FF0000000000000);
}

template <size_t kWords>
bool NarrowWords(const int64_t* __restrict words, size_t count, int64_t* __restrict out) {
  int64_t lost = 0;
  for (size_t i = 0; i < count; ++i) {
    out[i] = words[kWords * i];
    for (size_t word = 1; word < kWords; ++word) lost |= words[kWords * i + word] ^ (out[i] >> 63);
  }
  return lost == 0;
}

bool Narrow(size_t width, const void* values, size_t count, int64_t* out) {
  const auto* words = static_cast<const int64_t*>(values);
  return width == 16 ? NarrowWords<2>(words, count, out) : NarrowWords<4>(words, count, out);
}

// A float added to the carrier is rounded to an integer, which then lies in the sum's low bits. One
// too large for that fails the comparison at the end.
template <class Float, class Signed>
size_t ScaleAndRound(const Float* __restrict values, size_t count, const DecimalScales& scales,
                     Signed* __restrict out) {
  using Unsigned = std::make_unsigned_t<Signed>;
  constexpr Float kCarrier = sizeof(Float) == 4 ? 0x1.8p23 : 0x1.8p52;
  constexpr Unsigned kLimit = Unsigned{1} << (sizeof(Float) == 4 ? 22 : 51);
  const auto up = static_cast<Float>(scales.to_integer[0]);
  const auto down = static_cast<Float>(scales.to_integer[1]);
  const auto back_up = static_cast<Float>(scales.to_float[0]);
  const auto back_down = static_cast<Float>(scales.to_float[1]);
  size_t failures = 0;
  for (size_t i = 0; i < count; ++i) {
    const Float sum = values[i] * up * down + kCarrier;
    const Unsigned integer =
        __builtin_bit_cast(Unsigned, sum) - __builtin_bit_cast(Unsigned, kCarrier);
    const Float restored = (sum - kCarrier) * back_up * back_down;
    const bool exact = (integer + kLimit < 2 * kLimit) & (__builtin_bit_cast(Unsigned, restored) ==
                                                          __builtin_bit_cast(Unsigned, values[i]));
    out[i] = exact ? static_cast<Signed>(integer) : kLeast<Signed>;
    failures += !exact;
  }
  return failures;
}

size_t ScaleToInteger(size_t width, const void* values, size_t count, const DecimalScales& scales,
                      void* out) {
  return width == sizeof(float) ? ScaleAndRound(static_cast<const float*>(values), count, scales,
                                                static_cast<int32_t*>(out))
                                : ScaleAndRound(static_cast<const double*>(values), count, scales,
                                                static_cast<int64_t*>(out));
}

}  // namespace

template <>
const EncodingKernels& KernelsFor<EncodingKernels, WIMBLE_ISA>() {
  static constexpr EncodingKernels kTable{.integer_range = RangeOfIntegers,
                                          .float_range = RangeOfFloats,
                                          .narrow = Narrow,
                                          .scale_to_integer = ScaleToInteger};
  return kTable;
}

}  // namespace wimble
