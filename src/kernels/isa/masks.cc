#include "kernels/masks.h"

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

// Calls `word_of(values)` on each 64 values. The last few are first copied, to make up 64.
template <class T, class WordOf>
[[gnu::always_inline]] inline void ForEachWord(const void* values, size_t count, uint64_t* bits,
                                               const WordOf& word_of) {
  const T* from = static_cast<const T*>(values);
  for (; count >= 64; count -= 64, from += 64) *bits++ = word_of(from);
  if (count == 0) return;
  T last[64] = {};
  std::memcpy(last, from, count * sizeof(T));
  *bits = word_of(last);
}

// The compiler vectorizes the tests, and a multiplication gathers eight results at a time.
template <class Passes>
[[gnu::always_inline]] inline uint64_t WordOfTests(const Passes& passes) {
  uint8_t results[64];
  for (size_t i = 0; i < 64; ++i) results[i] = passes(i);
  uint64_t word = 0;
  for (size_t i = 0; i < 64; i += 8) {
    word |= (LoadAt<uint64_t>(results + i) * 0x0102040810204080 >> 56) << i;
  }
  return word;
}

void InRange(size_t width, const void* values, size_t count, uint64_t min, uint64_t span,
             uint64_t* bits) {
  VisitUnsigned(width, [&]<class T>(T) {
    const RangeTest<T> test(min, span);
    ForEachWord<T>(values, count, bits, [&](const T* from) {
      uint64_t word = 0;
      test.template Store<64 / kLanes<T>>(
          [&](size_t i) { return LoadVector<T>(from + i * kLanes<T>); },
          reinterpret_cast<uint8_t*>(&word));
      return word;
    });
  });
}

void InFloatRange(size_t width, const void* values, size_t count, double min, double max, bool nan,
                  uint64_t* bits) {
  const auto test = [&]<class T>(T) {
    ForEachWord<T>(values, count, bits, [&](const T* from) {
      // Every comparison with a NaN is false, so the two forms differ on NaNs alone.
      if (nan) return ~WordOfTests([&](size_t i) { return (from[i] < min) | (from[i] > max); });
      return WordOfTests([&](size_t i) { return (from[i] >= min) & (from[i] <= max); });
    });
  };
  width == sizeof(float) ? test(float{}) : test(double{});
}

void Pick(const uint8_t* table, const uint32_t* picks, size_t count, uint64_t* bits) {
  if (count < 32) {
    uint64_t word = 0;
    for (size_t i = 0; i < count; ++i) {
      word |= static_cast<uint64_t>(table[picks[i] / 8] >> (picks[i] % 8) & 1) << i;
    }
    *bits = word;
    return;
  }
  ForEachWord<uint32_t>(picks, count, bits, [&](const uint32_t* from) {
    uint32_t all = 0;
    for (size_t i = 0; i < 64; ++i) all |= from[i];
    if (all < 64) {  // The table is one word, as for most dictionaries, and needs no loads.
      const auto low = LoadAt<uint32_t>(table);
      const auto high = LoadAt<uint32_t>(table + 4);
      return WordOfTests(
          [&](size_t i) { return (from[i] < 32 ? low : high) >> (from[i] % 32) & 1; });
    }
    uint64_t word = 0;
    for (size_t i = 64; i-- > 0;) {
      word = 2 * word + (LoadAt<uint32_t>(table + size_t{from[i] / 32} * 4) >> (from[i] % 32) & 1);
    }
    return word;
  });
}

// The table fits two vectors, so a shuffle looks up a whole vector of codes.
uint64_t PickFewWord(const uint8_t* table, const uint8_t* codes) {
  uint64_t word = 0;
#if WIMBLE_HIGHWAY
  constexpr auto kBytes = kTag<uint8_t>;
  alignas(16) static constexpr uint8_t kBitOf[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  for (size_t at = 0; at < 64; at += kVectorSize) {
    const auto code = hn::LoadU(kBytes, codes + at);
    const auto place = hn::And(hn::ShiftRight<3>(code), hn::Set(kBytes, 15));
    const auto byte =
        hn::IfThenElse(hn::TestBit(code, hn::Set(kBytes, 128)),
                       hn::TableLookupBytes(hn::LoadDup128(kBytes, table + 16), place),
                       hn::TableLookupBytes(hn::LoadDup128(kBytes, table), place));
    const auto bit =
        hn::TableLookupBytes(hn::LoadDup128(kBytes, kBitOf), hn::And(code, hn::Set(kBytes, 7)));
    word |= MaskBits<uint8_t>(hn::Eq(hn::And(byte, bit), bit)) << at;
  }
#else
  for (size_t i = 64; i-- > 0;) word = 2 * word + (table[codes[i] / 8] >> (codes[i] % 8) & 1);
#endif
  return word;
}

void PickFew(const uint8_t* table, size_t width, const void* codes, size_t count, uint64_t* bits) {
  VisitUnsigned(width, [&]<class T>(T) {
    ForEachWord<T>(codes, count, bits, [&](const T* from) {
      uint8_t narrow[64];
      for (size_t i = 0; i < 64; ++i) narrow[i] = static_cast<uint8_t>(from[i]);
      return PickFewWord(table, narrow);
    });
  });
}

uint64_t Count(const uint8_t* bits, uint64_t count) {
  uint64_t total = 0;
  for (; count >= 64; count -= 64, bits += 8) total += __builtin_popcountll(LoadAt<uint64_t>(bits));
  if (count != 0) total += __builtin_popcountll(LoadAt<uint64_t>(bits) << (64 - count));
  return total;
}

// Writes positions several at a time whether or not there are so many, and lets the next word
// overwrite the excess, since a loop over the set bits would mispredict its end on every word.
template <int kStep>
[[gnu::always_inline]] inline void ToIndicesBy(const uint64_t* words, size_t word_count,
                                               uint32_t* indices) {
  for (uint32_t base = 0; word_count != 0; --word_count, base += 64) {
    uint64_t word = *words++;
    uint32_t* to = indices;
    indices += __builtin_popcountll(word);
    do {
      for (int i = 0; i < kStep; ++i) {
        to[i] = base + __builtin_ctzll(word | uint64_t{1} << 63);
        word &= word - 1;
      }
      to += kStep;
    } while (word != 0);
  }
}

struct BytePositions {
  uint8_t of[256][8] = {};

  constexpr BytePositions() {
    for (int byte = 0; byte < 256; ++byte) {
      for (int bit = 0, found = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) of[byte][found++] = bit;
      }
    }
  }
};

// For dense masks: a table gives the positions in each byte.
void ToIndicesByByte(const uint64_t* words, size_t word_count, uint32_t* indices) {
  static constexpr BytePositions kPositions;
  for (uint32_t base = 0; word_count != 0; --word_count) {
    uint64_t word = *words++;
#pragma GCC unroll 8
    for (int i = 0; i < 8; ++i, word >>= 8, base += 8) {
      const uint8_t* positions = kPositions.of[word & 0xFF];
#if WIMBLE_HIGHWAY && defined(__AVX2__)
      const hn::CappedTag<uint32_t, 8> wide;
      const auto narrow = hn::LoadU(hn::CappedTag<uint8_t, 8>(), positions);
      hn::StoreU(hn::Add(hn::PromoteTo(wide, narrow), hn::Set(wide, base)), wide, indices);
#else
      for (int bit = 0; bit < 8; ++bit) indices[bit] = base + positions[bit];
#endif
      indices += __builtin_popcount(word & 0xFF);
    }
  }
}

void ToIndices(const uint64_t* words, size_t word_count, uint32_t* indices) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(words);
  const uint64_t total = Count(bytes, 64 * word_count);
  if (total <= word_count / 2) return ToIndicesBy<2>(words, word_count, indices);
  if (total <= 3 * word_count) return ToIndicesBy<5>(words, word_count, indices);
  ToIndicesByByte(words, word_count, indices);
}

void Rank(const uint64_t* marks, const uint64_t* counted, size_t word_count, uint64_t* ranks) {
  uint64_t total = 0;
  for (size_t i = 0; i < word_count; ++i) {
    const uint64_t bits = counted[i];
    for (uint64_t word = marks[i]; word != 0; word &= word - 1) {
      *ranks++ = total + __builtin_popcountll(bits & ~word & (word - 1));
    }
    total += __builtin_popcountll(bits);
  }
}

}  // namespace

template <>
const MaskKernels& KernelsFor<MaskKernels, WIMBLE_ISA>() {
  static constexpr MaskKernels kTable{.in_range = InRange,
                                      .in_float_range = InFloatRange,
                                      .pick = Pick,
                                      .pick_few = PickFew,
                                      .count = Count,
                                      .to_indices = ToIndices,
                                      .rank = Rank};
  return kTable;
}

}  // namespace wimble
