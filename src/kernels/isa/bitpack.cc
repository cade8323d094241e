// Unpacking is compiled for each bit width, with its rows unrolled. It is then bound by stores;
// with the width as an argument, the best form measured on Zen 3 reached 75% of that. Packing is
// far from the cost of a write, and takes the width as an argument to keep the code small.

#include "kernels/bitpack.h"

#include <cstring>
#include <utility>

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

constexpr size_t kVectorsPerRow = kPackedWordSize / kVectorSize;

// Unpacks one vector's worth of lanes at a time, through all the rows.
template <class T>
[[gnu::always_inline]] inline void UnpackRows(unsigned bit_width, const uint8_t* packed, T base,
                                              uint8_t* values) {
  constexpr unsigned kBits = 8 * sizeof(T);
  const Vector<T> bases = Splat(base);
  const Vector<T> mask = Splat(static_cast<T>(~uint64_t{0} >> (64 - bit_width)));
#pragma GCC unroll 1
  for (const uint8_t* end = packed + kPackedWordSize; packed != end;
       packed += kVectorSize, values += kVectorSize) {
    Vector<T> word{};
#ifndef WIMBLE_SANITIZED
#pragma GCC unroll 64
#endif
    for (unsigned row = 0; row < kBits; ++row) {
      const uint8_t* from = packed + row * bit_width / kBits * kPackedWordSize;
      const unsigned shift = row * bit_width % kBits;
      if (shift == 0) word = LoadVector<T>(from);
      Vector<T> value = word >> shift;
      if (shift + bit_width > kBits) {
        word = LoadVector<T>(from + kPackedWordSize);
        value |= word << (kBits - shift);
      }
      if (shift + bit_width != kBits) value &= mask;
      StoreVector(values + RowStart(row) * sizeof(T), value + bases);
    }
  }
}

template <class T, unsigned kBitWidth>
void UnpackWidth(const uint8_t* packed, T base, uint8_t* values) {
  UnpackRows(kBitWidth, packed, base, values);
}

template <class T>
void UnpackBlock(unsigned bit_width, const uint8_t* packed, T base, uint8_t* values) {
  if (bit_width == 0) {
    for (size_t at = 0; at < kBlockRows * sizeof(T); at += kVectorSize) {
      StoreVector(values + at, Splat(base));
    }
    return;
  }
#ifdef WIMBLE_SANITIZED
  UnpackRows(bit_width, packed, base, values);  // Instrumenting every width takes too long.
#else
  [&]<unsigned... kIndex>(std::integer_sequence<unsigned, kIndex...>) {
    static constexpr decltype(&UnpackWidth<T, 1>) kByWidth[] = {UnpackWidth<T, kIndex + 1>...};
    kByWidth[bit_width - 1](packed, base, values);
  }(std::make_integer_sequence<unsigned, 8 * sizeof(T)>());
#endif
}

// The places are worked out first, in vectors.
template <class T>
void UnpackChosen(unsigned bit_width, const uint8_t* packed, T base, const uint32_t* positions,
                  uint32_t shift, size_t count, uint8_t* values) {
  if (bit_width == 0) {
    for (size_t i = 0; i < count; ++i) StoreAt(values + i * sizeof(T), base);
    return;
  }
  uint32_t firsts[kBlockRows];
  uint32_t lasts[kBlockRows];
  uint32_t shifts[kBlockRows];
  const uint32_t block_size = kPackedWordSize * bit_width;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t position = positions[i] + shift;
    const PackedPlace place = PlaceOf(position % uint32_t{kBlockRows}, sizeof(T), bit_width);
    firsts[i] = position / uint32_t{kBlockRows} * block_size + place.byte;
    lasts[i] = firsts[i] + (place.shift + bit_width > 8 * sizeof(T) ? kPackedWordSize : 0);
    shifts[i] = place.shift;
  }
  for (size_t i = 0; i < count; ++i) {
    const T value = PackedValue(LoadAt<T>(packed + firsts[i]), LoadAt<T>(packed + lasts[i]),
                                shifts[i], bit_width);
    StoreAt<T>(values + i * sizeof(T), value + base);
  }
}

// Packing shifts 64-bit lanes, since not every instruction set can shift bytes; masks then drop
// what crossed from one value into the next.
using Bits = Vector<uint64_t>;

template <class T>
[[gnu::always_inline]] inline Bits LowBitsOfEach(unsigned count) {
  return Bits(Splat(static_cast<T>(count == 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1)));
}

template <class T>
void PackBlock(unsigned bit_width, const uint8_t* values, T base, uint8_t* packed) {
  constexpr unsigned kBits = 8 * sizeof(T);
  if (bit_width == 0) return;
  const Vector<T> bases = Splat(base);
  const Bits mask = LowBitsOfEach<T>(bit_width);
  Bits pending[kVectorsPerRow] = {};
  unsigned shift = 0;
  for (unsigned row = 0; row < kBits; ++row) {
    const uint8_t* from = values + RowStart(row) * sizeof(T);
    const auto load = [&](size_t i) {
      return Bits(LoadVector<T>(from + i * kVectorSize) - bases) & mask;
    };
    const unsigned room = kBits - shift;
    if (bit_width < room) {
      for (size_t i = 0; i < kVectorsPerRow; ++i) pending[i] |= load(i) << shift;
    } else {
      const Bits fits = LowBitsOfEach<T>(room);
      for (size_t i = 0; i < kVectorsPerRow; ++i) {
        StoreVector(packed + i * kVectorSize, pending[i] | (load(i) & fits) << shift);
        pending[i] = (load(i) & ~fits) >> (room % 64);
      }
      packed += kPackedWordSize;
    }
    shift = (shift + bit_width) % kBits;
  }
}

template <class T>
void BlockInRange(unsigned bit_width, const uint8_t* packed, T min, T max, uint8_t* bits) {
  alignas(kVectorSize) T values[kBlockRows];
  UnpackBlock<T>(bit_width, packed, 0, reinterpret_cast<uint8_t*>(values));
  const RangeTest<T> test(min, max - min);
  for (size_t at = 0; at < kBlockRows; at += 64) {
    test.template Store<64 / kLanes<T>>(
        [&](size_t i) { return LoadVector<T>(values + at + i * kLanes<T>); }, bits + at / 8);
  }
}

void Pack(size_t width, unsigned bit_width, const void* values, uint64_t base, void* packed) {
  VisitUnsigned(width, [&]<class T>(T) {
    PackBlock<T>(bit_width, static_cast<const uint8_t*>(values), base,
                 static_cast<uint8_t*>(packed));
  });
}

void Unpack(size_t width, unsigned bit_width, const void* packed, uint64_t base, void* values) {
  VisitUnsigned(width, [&]<class T>(T) {
    UnpackBlock<T>(bit_width, static_cast<const uint8_t*>(packed), base,
                   static_cast<uint8_t*>(values));
  });
}

void UnpackAt(size_t width, unsigned bit_width, const void* packed, uint64_t base,
              const uint32_t* positions, uint32_t shift, size_t count, void* values) {
  VisitUnsigned(width, [&]<class T>(T) {
    UnpackChosen<T>(bit_width, static_cast<const uint8_t*>(packed), base, positions, shift, count,
                    static_cast<uint8_t*>(values));
  });
}

void InRange(size_t width, unsigned bit_width, const void* packed, uint64_t min, uint64_t max,
             uint64_t* bits) {
  VisitUnsigned(width, [&]<class T>(T) {
    BlockInRange<T>(bit_width, static_cast<const uint8_t*>(packed), min, max,
                    reinterpret_cast<uint8_t*>(bits));
  });
}

}  // namespace

template <>
const BitpackKernels& KernelsFor<BitpackKernels, WIMBLE_ISA>() {
  static constexpr BitpackKernels kTable{
      .pack = Pack, .unpack = Unpack, .unpack_at = UnpackAt, .in_range = InRange};
  return kTable;
}

}  // namespace wimble
