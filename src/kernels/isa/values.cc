#include "kernels/values.h"

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

template <class From, class To>
void ResizeNarrow(const From* __restrict values, size_t count, To* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<To>(values[i]);
}

// To integers of kWords 64-bit words.
template <size_t kWords, class From>
void ResizeWide(const From* __restrict values, size_t count, uint64_t* __restrict out) {
  for (size_t i = 0; i < count; ++i) {
    const auto low = static_cast<uint64_t>(values[i]);
    const uint64_t sign = std::is_signed_v<From> ? 0 - (low >> 63) : 0;
    out[kWords * i] = low;
    for (size_t word = 1; word < kWords; ++word) out[kWords * i + word] = sign;
  }
}

void ResizeBytewise(size_t width, const uint8_t* values, size_t count, size_t out_width,
                    uint8_t* out) {
  for (size_t i = 0; i < count; ++i, values += width, out += out_width) {
    std::memcpy(out, values, width < out_width ? width : out_width);
    const int sign = values[width - 1] < 0x80 ? 0 : 0xFF;
    if (out_width > width) std::memset(out + width, sign, out_width - width);
  }
}

void Resize(NumberType type, const void* values, size_t count, size_t out_width, void* out) {
  if (count == 0) return;
  if (type.width == out_width)
    return static_cast<void>(std::memcpy(out, values, count * out_width));
  if (type.width > sizeof(uint64_t)) {
    return ResizeBytewise(type.width, static_cast<const uint8_t*>(values), count, out_width,
                          static_cast<uint8_t*>(out));
  }
  const auto resize = [&]<class From>(const From* from) {
    if (out_width == 16) return ResizeWide<2>(from, count, static_cast<uint64_t*>(out));
    if (out_width == 32) return ResizeWide<4>(from, count, static_cast<uint64_t*>(out));
    VisitUnsigned(out_width,
                  [&]<class To>(To) { ResizeNarrow(from, count, static_cast<To*>(out)); });
  };
  VisitUnsigned(type.width, [&]<class From>(From) {
    type.kind == NumberKind::kSigned ? resize(static_cast<const std::make_signed_t<From>*>(values))
                                     : resize(static_cast<const From*>(values));
  });
}

// Scalar moves: gather instructions are no faster on most processors.
template <size_t kWidth>
void PickFixed(const uint8_t* values, const uint32_t* picks, size_t count, uint8_t* out) {
#pragma GCC unroll 8
  for (size_t i = 0; i < count; ++i) {
    std::memcpy(out + i * kWidth, values + size_t{picks[i]} * kWidth, kWidth);
  }
}

void Pick(size_t width, const void* values, const uint32_t* picks, size_t count, void* out) {
  const auto* from = static_cast<const uint8_t*>(values);
  auto* to = static_cast<uint8_t*>(out);
  switch (width) {
    case 0:
      return;
    case 1:
      return PickFixed<1>(from, picks, count, to);
    case 2:
      return PickFixed<2>(from, picks, count, to);
    case 4:
      return PickFixed<4>(from, picks, count, to);
    case 8:
      return PickFixed<8>(from, picks, count, to);
    case 16:
      return PickFixed<16>(from, picks, count, to);
    default:
      for (size_t i = 0; i < count; ++i)
        std::memcpy(to + i * width, from + picks[i] * width, width);
  }
}

template <class Code>
bool CodesToPicks(const Code* __restrict codes, size_t count, uint32_t limit,
                  uint32_t* __restrict picks) {
  Code largest = 0;
  for (size_t i = 0; i < count; ++i) {
    largest = codes[i] > largest ? codes[i] : largest;
    picks[i] = static_cast<uint32_t>(codes[i]);
  }
  if (largest < limit) return true;
  for (size_t i = 0; i < count; ++i) picks[i] = codes[i] < limit ? picks[i] : limit - 1;
  return false;
}

bool ToPicks(size_t width, const void* codes, size_t count, uint32_t limit, uint32_t* picks) {
  return VisitUnsigned(width, [&]<class Code>(Code) {
    return CodesToPicks(static_cast<const Code*>(codes), count, limit, picks);
  });
}

template <class Integer, class Float>
void Scale(const Integer* __restrict values, size_t count, Float first, Float second,
           Float* __restrict out) {
  for (size_t i = 0; i < count; ++i) out[i] = static_cast<Float>(values[i]) * first * second;
}

// Before AVX-512 no vector instruction turns 64-bit integers into doubles. Those within 2^51 can be
// added into the mantissa of a constant instead. Returns whether all were.
bool ScaleSmall(const uint64_t* __restrict values, size_t count, double first, double second,
                double* __restrict out) {
  constexpr double kCarrier = 0x1.8p52;
  constexpr uint64_t kCarrierBits = 0x4338000000000000;
  uint64_t magnitudes = 0;
  for (size_t i = 0; i < count; ++i) {
    magnitudes |= values[i] + (uint64_t{1} << 51);
    out[i] = (__builtin_bit_cast(double, values[i] + kCarrierBits) - kCarrier) * first * second;
  }
  return magnitudes >> 52 == 0;
}

void ScaleToFloat(size_t width, const void* values, size_t count, double first, double second,
                  void* out) {
  if (width == sizeof(float)) {
    return Scale(static_cast<const int32_t*>(values), count, static_cast<float>(first),
                 static_cast<float>(second), static_cast<float*>(out));
  }
  auto* doubles = static_cast<double*>(out);
  if (!ScaleSmall(static_cast<const uint64_t*>(values), count, first, second, doubles)) {
    Scale(static_cast<const int64_t*>(values), count, first, second, doubles);
  }
}

}  // namespace

template <>
const ValueKernels& KernelsFor<ValueKernels, WIMBLE_ISA>() {
  static constexpr ValueKernels kTable{
      .resize = Resize, .pick = Pick, .to_picks = ToPicks, .scale_to_float = ScaleToFloat};
  return kTable;
}

}  // namespace wimble
