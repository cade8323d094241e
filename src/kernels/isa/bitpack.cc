// The bit width is an argument, not a template parameter. Each row's shift is the same for 128
// bytes of lanes, so working it out costs little beside the stores, and the code stays small.

#include "kernels/bitpack.h"

#include <cstring>

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

constexpr size_t kVectorsPerRow = kPackedWordSize / kVectorSize;

// Shifts are done on 64-bit lanes, since not every instruction set can shift bytes; masks then drop
// what crossed from one value into the next.
using Bits = Vector<uint64_t>;

template <class T>
[[gnu::always_inline]] inline Bits LowBitsOfEach(unsigned count) {
  return Bits(Splat(static_cast<T>(count == 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1)));
}

// Calls `visit(row, load)` for each row, where `load(i)` gives its i-th vector of values.
template <class T, class Visit>
[[gnu::always_inline]] inline void ForEachRow(unsigned bit_width, const uint8_t* packed,
                                              const Visit& visit) {
  constexpr unsigned kBits = 8 * sizeof(T);
  const Bits mask = LowBitsOfEach<T>(bit_width);
  unsigned shift = 0;
  for (unsigned row = 0; row < kBits; ++row) {
    const auto word = [&](size_t i) { return LoadVector<uint64_t>(packed + i * kVectorSize); };
    if (shift + bit_width <= kBits) {
      visit(row, [&](size_t i) { return Vector<T>(word(i) >> shift & mask); });
    } else {
      const unsigned low_count = kBits - shift;
      const Bits low_mask = LowBitsOfEach<T>(low_count);
      const Bits high_mask = mask & ~low_mask;
      visit(row, [&](size_t i) {
        return Vector<T>((word(i) >> shift & low_mask) |
                         (word(kVectorsPerRow + i) << low_count & high_mask));
      });
    }
    shift += bit_width;
    packed += shift / kBits * kPackedWordSize;
    shift %= kBits;
  }
}

template <class T>
void UnpackBlock(unsigned bit_width, const uint8_t* packed, T base, uint8_t* values) {
  const Vector<T> bases = Splat(base);
  if (bit_width == 0) {
    for (size_t at = 0; at < kBlockRows * sizeof(T); at += kVectorSize) {
      StoreVector(values + at, bases);
    }
    return;
  }
  ForEachRow<T>(bit_width, packed, [&](unsigned row, const auto& load) {
    uint8_t* to = values + RowStart(row) * sizeof(T);
    for (size_t i = 0; i < kVectorsPerRow; ++i) StoreVector(to + i * kVectorSize, load(i) + bases);
  });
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
  if (bit_width == 0) return static_cast<void>(std::memset(bits, 0xFF, kBlockRows / 8));
  const RangeTest<T> test(min, max - min);
  ForEachRow<T>(bit_width, packed, [&](unsigned row, const auto& load) {
    test.template Store<kVectorsPerRow>(load, bits + RowStart(row) / 8);
  });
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
  static constexpr BitpackKernels kTable{.pack = Pack, .unpack = Unpack, .in_range = InRange};
  return kTable;
}

}  // namespace wimble
