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
  size_t i = 0;
#if defined(__AVX2__)
  if constexpr (kWords == 2 && std::is_same_v<From, int64_t>) {  // As most decimals are stored.
    using Words [[gnu::vector_size(32)]] = int64_t;
    for (; i + 4 <= count; i += 4) {
      Words lows;
      std::memcpy(&lows, values + i, sizeof lows);
      lows = __builtin_shufflevector(lows, lows, 0, 2, 1, 3);
      const Words signs = lows < 0;
      const Words wide[] = {__builtin_shufflevector(lows, signs, 0, 4, 2, 6),
                            __builtin_shufflevector(lows, signs, 1, 5, 3, 7)};
      std::memcpy(out + 2 * i, &wide[0], sizeof lows);
      std::memcpy(out + 2 * i + 4, &wide[1], sizeof lows);
    }
  }
#endif
  for (; i < count; ++i) {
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
  if (type.width == out_width) {
    std::memcpy(out, values, count * out_width);
    return;
  }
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
  size_t i = 0;
#if WIMBLE_HIGHWAY && defined(__AVX2__)
  if constexpr (kWidth == 16) {  // Half as many stores.
    const hn::CappedTag<uint8_t, 16> one;
    const hn::CappedTag<uint8_t, 32> two;
    const auto load = [&](size_t at) {
      return hn::LoadU(one, values + size_t{picks[at]} * kWidth);
    };
#pragma GCC unroll 4
    for (; i + 2 <= count; i += 2) {
      hn::StoreU(hn::Combine(two, load(i + 1), load(i)), two, out + i * kWidth);
    }
  }
#endif
#pragma GCC unroll 8
  for (; i < count; ++i) {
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
      for (size_t i = 0; i < count; ++i) {
        std::memcpy(to + i * width, from + picks[i] * width, width);
      }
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

uint64_t Greatest(size_t width, const void* values, size_t count) {
  return VisitUnsigned(width, [&]<class T>(T greatest) -> uint64_t {
    for (size_t i = 0; i < count; ++i) {
      const T value = static_cast<const T*>(values)[i];
      greatest = value > greatest ? value : greatest;
    }
    return greatest;
  });
}

template <class Size>
uint64_t SizesToEnds(const Size* __restrict sizes, size_t count, uint32_t begin,
                     uint32_t* __restrict ends) {
  Size all_bits = 0;
  for (size_t i = 0; i < count; ++i) {
    all_bits |= sizes[i];
    ends[i] = static_cast<uint32_t>(sizes[i]);
  }
  const uint32_t end = AddUp(ends, count, begin);
  if (UInt128{all_bits} * count >> 32 == 0) return uint64_t{begin} + (end - begin);
  if (uint64_t{all_bits} >> 32 != 0) return all_bits;
  uint64_t total = begin;
  for (size_t i = 0; i < count; ++i) total += sizes[i];
  return total;
}

uint64_t ToEnds(size_t width, const void* sizes, size_t count, uint32_t begin, uint32_t* ends) {
  return VisitUnsigned(width, [&]<class Size>(Size) {
    return SizesToEnds(static_cast<const Size*>(sizes), count, begin, ends);
  });
}

// A run is written as whole vectors, whose excess the next run overwrites, so that short runs take
// no branch.
template <class T>
void RepeatRuns(const uint8_t* values, const uint32_t* ends, uint32_t begin, uint32_t end,
                uint8_t* out) {
  constexpr size_t kStep = sizeof(T) < 8 && kVectorSize <= 32 ? 32 : 64;
  for (uint32_t row = begin; row < end; values += sizeof(T), ++ends) {
    const uint32_t run_end = *ends < end ? *ends : end;
    uint8_t* const stop = out + size_t{run_end - row} * sizeof(T);
    const T value = LoadAt<T>(values);
    do {
      if constexpr (sizeof(T) <= sizeof(uint64_t)) {
        for (size_t at = 0; at < kStep; at += kVectorSize) StoreVector(out + at, Splat(value));
      } else {
        for (size_t at = 0; at < kStep; at += sizeof(T)) StoreAt(out + at, value);
      }
      out += kStep;
    } while (out < stop);
    out = stop;
    row = run_end;
  }
}

void Repeat(size_t width, const void* values, const uint32_t* ends, uint32_t begin, uint32_t end,
            void* out) {
  using Wide [[gnu::vector_size(16)]] = uint8_t;
  const auto repeat = [&]<class T>(T) {
    RepeatRuns<T>(static_cast<const uint8_t*>(values), ends, begin, end,
                  static_cast<uint8_t*>(out));
  };
  width == sizeof(Wide) ? repeat(Wide{}) : VisitUnsigned(width, repeat);
}

void PickOfEight(const uint16_t* table, size_t width, const void* codes, size_t count,
                 uint16_t* out) {
  Resize({NumberKind::kUnsigned, static_cast<uint8_t>(width)}, codes, count, sizeof *out, out);
  size_t i = 0;
#if WIMBLE_HIGHWAY
  for (; i + kLanes<uint16_t> <= count; i += kLanes<uint16_t>) {
    const Vector<uint16_t> byte_pairs = (LoadVector<uint16_t>(out + i) & 7) * 0x0202 + 0x0100;
    const auto entries = hn::LoadDup128(kTag<uint16_t>, table);
    hn::StoreU(hn::TableLookupBytes(entries, ToHighway<uint16_t>(byte_pairs)), kTag<uint16_t>,
               out + i);
  }
#endif
  for (; i < count; ++i) out[i] = table[out[i] % 8];
}

void JoinBits(size_t width, const uint16_t* high, unsigned shift, const void* low, size_t count,
              void* out) {
  const auto join = [&]<class T>(const T* __restrict from, T* __restrict to) {
    for (size_t i = 0; i < count; ++i) to[i] = T{high[i]} << shift | from[i];
  };
  width == sizeof(uint32_t) ? join(static_cast<const uint32_t*>(low), static_cast<uint32_t*>(out))
                            : join(static_cast<const uint64_t*>(low), static_cast<uint64_t*>(out));
}

void MultiplyAdd(NumberType type, const void* values, size_t count, uint64_t factor,
                 const uint64_t* addends, uint64_t* out) {
  VisitInteger(type, [&]<class T>(T) {
    const T* from = static_cast<const T*>(values);
#pragma GCC ivdep
    for (size_t i = 0; i < count; ++i)
      out[i] = static_cast<uint64_t>(from[i]) * factor + addends[i];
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
  static constexpr ValueKernels kTable{.resize = Resize,
                                       .pick = Pick,
                                       .to_picks = ToPicks,
                                       .greatest = Greatest,
                                       .to_ends = ToEnds,
                                       .repeat = Repeat,
                                       .pick_of_eight = PickOfEight,
                                       .join_bits = JoinBits,
                                       .multiply_add = MultiplyAdd,
                                       .scale_to_float = ScaleToFloat};
  return kTable;
}

}  // namespace wimble
