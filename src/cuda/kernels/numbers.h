// Kernels that make numbers. Each ends in a Transform, so that a cascade such as ALP over a frame
// of reference over bit-packing reads the packed bytes once and writes the floats once.
#pragma once

#include <type_traits>

#include "cuda/kernels/kernel.h"

namespace wimble::cuda {

// A register that holds one T, or several narrow ones side by side, which are worked on together.
template <class T>
struct Lanes {
  using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  static constexpr unsigned kBits = 8 * sizeof(T);
  static constexpr Word kMax = static_cast<T>(~T{0});
  static constexpr Word kLowest = ~Word{0} / kMax;  // The lowest bit of each lane.
  static constexpr Word kHighest = kLowest << (kBits - 1);

  WIMBLE_ANYWHERE static Word LowBits(unsigned count) {
    return count == 0 ? 0 : (kMax >> (kBits - count)) * kLowest;
  }
  WIMBLE_ANYWHERE static Word Add(Word word, uint64_t addend) {
    const Word each = static_cast<T>(addend) * kLowest;
    if (sizeof(T) == sizeof(Word)) return word + each;
    return ((word & ~kHighest) + (each & ~kHighest)) ^ ((word ^ each) & kHighest);
  }
  WIMBLE_ANYWHERE static Word Unfold(Word word) {
    return (word >> 1 & ~kHighest) ^ (word & kLowest) * kMax;
  }
};

// The encodings that work on each value alone, in the order in which they are undone.
struct Transform {
  uint64_t reference = 0;
  uint64_t outer_reference = 0;  // One above the zigzag.
  double power = 0;              // These two are ALP's.
  double inverse = 0;
  bool zigzag = false;
  bool alp = false;

  template <class T, class Word = typename Lanes<T>::Word>
  WIMBLE_ANYWHERE Word Apply(Word word) const {
    word = Lanes<T>::Add(word, reference);
    if (zigzag) word = Lanes<T>::Add(Lanes<T>::Unfold(word), outer_reference);
    if constexpr (sizeof(T) >= 4) {
      using Float = std::conditional_t<sizeof(T) == 8, double, float>;
      if (alp) {
        const Float value = static_cast<Float>(static_cast<std::make_signed_t<T>>(word)) *
                            static_cast<Float>(power) * static_cast<Float>(inverse);
        std::memcpy(&word, &value, sizeof word);
      }
    }
    return word;
  }
};

// Where numbers go, and what happens to them on the way.
struct NumberSink {
  Values out;
  Transform transform;

  // `word` has the value in its lowest lane. Only a decimal's, which is signed, changes width.
  template <class T>
  WIMBLE_ANYWHERE void Put(uint32_t row, typename Lanes<T>::Word word) const {
    out.Store(row, SignExtended(static_cast<T>(transform.Apply<T>(word))));
  }
};

// FastLanes blocks (kernels/bitpack.h in the engine).
//
// Threads are laid over the output. Sixteen bytes of it are neighbouring lanes of one row, so they
// come from sixteen neighbouring bytes of one packed word, or of two, all with the same shift. The
// bit width is thus an ordinary operand, and a warp stores 512 bytes in a row.
struct Unpack {
  static constexpr uint32_t kVectors = 4;  // For each thread, all loaded before any is stored.
  static constexpr uint32_t kTileSize = 16 * kVectors * kThreads;

  Span packed;
  NumberSink sink;
  uint32_t skipped;  // Values of the first block ahead of the first row.
  uint32_t count;
  uint8_t width;
  uint8_t bit_width;

  uint32_t tiles() const { return CountTiles(uint64_t{skipped} + count, kTileSize / width); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    WithUnsigned(width, [&](auto type) {
      using T = decltype(type);
      constexpr uint32_t kValues = kTileSize / sizeof(T);
      const uint32_t first = thread.tile * kValues;
      const bool whole = first >= skipped && first + kValues <= skipped + count;
      if (whole && sink.out.width == sizeof(T) &&
          sink.out.bytes.IsAligned(-int64_t{skipped} * width)) {
        return RunByVectors<T>(first, thread.index);
      }
      const uint32_t end = Least(first + kValues, skipped + count);
      for (uint32_t position = first + thread.index; position < end; position += kThreads) {
        if (position < skipped) continue;
        const Place<T> place(position, bit_width);
        const T low = bit_width != 0 ? packed.LoadAt<T>(place.offset) : 0;
        const T high = place.high_mask != 0 ? packed.LoadAt<T>(place.offset + 128) : 0;
        sink.Put<T>(position - skipped, place.Extract(low, high));
      }
    });
  }

 private:
  // Where the value at a position lies: in the word at `offset`, and perhaps in the next 128 on.
  template <class T>
  struct Place {
    using Word = typename Lanes<T>::Word;
    static constexpr unsigned kBits = Lanes<T>::kBits;

    WIMBLE_ANYWHERE Place(uint32_t position, unsigned bits) {
      const unsigned lane = position % (1024 / kBits);
      const unsigned group = 0x73516240U >> ((position % 128 - lane) / 4) & 7;
      const unsigned bit = (8 * group + position % 1024 / 128) * bits;
      offset = (uint64_t{position / 1024} * bits + bit / kBits) * 128 + lane * sizeof(T);
      shift = bit % kBits;
      const unsigned low_bits = Least(bits, kBits - shift);
      low_mask = Lanes<T>::LowBits(low_bits);
      high_mask = Lanes<T>::LowBits(bits - low_bits);
    }

    WIMBLE_ANYWHERE Word Extract(Word low, Word high) const {
      return (low >> shift & low_mask) | (high & high_mask) << ((kBits - shift) % kBits);
    }

    uint64_t offset;
    unsigned shift;
    Word low_mask;
    Word high_mask;
  };

  template <class T>
  WIMBLE_ANYWHERE void RunByVectors(uint32_t first, uint32_t thread) const {
    using Words = Vector<typename Lanes<T>::Word>;
    const auto position = [&](uint32_t i) {
      return first + (i * kThreads + thread) * uint32_t{16 / sizeof(T)};
    };
    Words low[kVectors] = {};
    Words high[kVectors] = {};
    WIMBLE_UNROLL
    for (uint32_t i = 0; i < kVectors; ++i) {
      const Place<T> place(position(i), bit_width);
      if (bit_width != 0) low[i] = packed.LoadAt<Words>(place.offset);
      if (place.high_mask != 0) high[i] = packed.LoadAt<Words>(place.offset + 128);
    }
    WIMBLE_UNROLL
    for (uint32_t i = 0; i < kVectors; ++i) {
      const Place<T> place(position(i), bit_width);
      Words values;
      WIMBLE_UNROLL
      for (unsigned k = 0; k < Words::kWords; ++k) {
        values.words[k] = sink.transform.Apply<T>(place.Extract(low[i].words[k], high[i].words[k]));
      }
      sink.out.bytes.StoreAt(uint64_t{position(i) - skipped} * sizeof(T), values);
    }
  }
};

// Plain values, or one of them in every row. Those wider than 8 bytes only change width.
struct Convert {
  Values source;
  NumberSink sink;
  uint32_t count;
  bool repeats;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    if (source.width > 8) return ForEachRow(thread, count, [&](uint32_t row) { Resize(row); });
    WithUnsigned(source.width, [&](auto type) {
      using T = decltype(type);
      ForEachRow(thread, count,
                 [&](uint32_t row) { sink.Put<T>(row, source.bytes.Load<T>(repeats ? 0 : row)); });
    });
  }

 private:
  WIMBLE_ANYWHERE void Resize(uint32_t row) const {
    using Half = Vector<uint64_t>;
    const uint64_t index = repeats ? 0 : row;
    if (sink.out.width == source.width) return sink.out.Copy(row, source.bytes, index);
    const auto low = source.bytes.LoadAt<Half>(index * source.width);
    if (sink.out.width <= 8) return sink.out.Store(row, low.words[0]);
    const uint64_t offset = uint64_t{row} * sink.out.width;
    const uint64_t sign = 0 - (low.words[1] >> 63);
    sink.out.bytes.StoreAt(offset, low);
    if (sink.out.width == 32) sink.out.bytes.StoreAt(offset + 16, Half{{sign, sign}});
  }
};

// Row i is first + i x step, wrapping at `width` bytes.
struct Sequence {
  NumberSink sink;
  uint64_t first;
  uint64_t step;
  uint32_t count;
  uint8_t width;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    WithUnsigned(width, [&](auto type) {
      using T = decltype(type);
      ForEachRow(thread, count,
                 [&](uint32_t row) { sink.Put<T>(row, static_cast<T>(first + row * step)); });
    });
  }
};

// A thread for each patch. Their values have been through the same transform as the others.
struct Patch {
  Integers indices;
  Span values;
  Values out;
  Faults faults;
  uint64_t first_index;  // That of out's first row.
  uint32_t count;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    const uint32_t rows = out.count();
    ForEachRow(thread, count, [&](uint32_t patch) {
      const uint64_t index = indices[patch];
      if (index >> 63 != 0 || (patch != 0 && indices[patch - 1] >= index)) {
        return faults.Report(Fault::kOrder);
      }
      if (index - first_index < rows) out.Copy(index - first_index, values, patch);
    });
  }
};

struct DateTime {
  Integers days;
  Integers seconds;
  Integers subseconds;
  NumberSink sink;
  uint64_t ticks_per_second;
  uint32_t count;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, count, [&](uint32_t row) {
      sink.Put<uint64_t>(row,
                         (days[row] * 86'400 + seconds[row]) * ticks_per_second + subseconds[row]);
    });
  }
};

// Bytes as they are. Both sides are aligned for vectors.
struct Copy {
  Span source;
  Span out;

  uint32_t tiles() const { return CountTiles(out.size, 16 * kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, CountTiles(out.size, 16), [&](uint32_t vector) {
      const uint64_t offset = uint64_t{16} * vector;
      if (offset + 16 <= out.size) {
        return out.StoreAt(offset, source.LoadAt<Vector<uint64_t>>(offset));
      }
      for (uint64_t at = offset; at < out.size; ++at) out.Store(at, source.Load<uint8_t>(at));
    });
  }
};

}  // namespace wimble::cuda
