// Kernels for Arrow's bitmaps and list offsets.
#pragma once

#include "cuda/kernels/kernel.h"

namespace wimble::cuda {

// A byte for each flag.
struct SpreadFlags {
  Flags flags;
  Span out;

  uint32_t tiles() const { return CountTiles(out.size, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, static_cast<uint32_t>(out.size),
               [&](uint32_t row) { out.Store<uint8_t>(row, flags[row]); });
  }
};

// A bitmap starts with every bit set, and this clears those of false flags, a thread for each word.
// So chunks that share a word may come in any order, and one without nulls needs no job.
struct ClearBits {
  Flags flags;
  Span bitmap;
  uint64_t first_bit;
  uint32_t count;

  uint32_t tiles() const { return CountTiles(first_bit % 32 + count, 32 * kThreads); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    const uint32_t word = thread.tile * kThreads + thread.index;
    const uint32_t skipped = first_bit % 32;
    const uint32_t shift = word == 0 ? skipped : 0;
    const uint32_t row = 32 * word + shift - skipped;
    if (row >= count) return;
    const uint32_t rows = Least(32 - shift, count - row);
    const uint32_t clear = ~Collect(row, rows) & ~0U >> (32 - rows);
    if (clear != 0) bitmap.AtomicAnd(first_bit / 32 + word, ~(clear << shift));
  }

 private:
  // The flags of up to 32 rows, below arbitrary bits.
  WIMBLE_ANYWHERE uint32_t Collect(uint32_t row, uint32_t rows) const {
    uint64_t bits = 0;
    if (flags.form != Flags::Form::kBits) {
      for (uint32_t i = 0; i < rows; ++i) bits |= uint64_t{flags[row + i]} << i;
      return static_cast<uint32_t>(bits);
    }
    const uint32_t first = row + flags.skipped_bits;
    for (uint32_t i = 0; 8 * i < first % 8 + rows; ++i) {
      bits |= uint64_t{flags.bytes.Load<uint8_t>(first / 8 + i)} << 8 * i;
    }
    return static_cast<uint32_t>(bits >> first % 8);
  }
};

// Adds the number of clear bits among some 64-bit words to `total`.
struct CountClearBits {
  Span bitmap;
  Span total;

  uint32_t tiles() const { return CountTiles(bitmap.size / 8, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    uint64_t count = 0;
    ForEachRow(thread, static_cast<uint32_t>(bitmap.size / 8), [&](uint32_t word) {
#ifdef __CUDA_ARCH__
      count += __popcll(~bitmap.Load<uint64_t>(word));
#else
      count += __builtin_popcountll(~bitmap.Load<uint64_t>(word));
#endif
    });
    if (count != 0) total.AtomicAdd(count);
  }
};

// The stretch of something that a row owns, as stored offsets give it.
struct Extents {
  Integers offsets;  // One more than the rows.
  uint64_t first;  // The first of them, and how far the last lies beyond it, as the host read them.
  uint64_t size;

  // Counts from `first`. Returns whether the stretch lies within `size`.
  WIMBLE_ANYWHERE bool Get(uint32_t row, uint64_t& begin, uint64_t& end) const {
    begin = offsets[row] - first;
    end = offsets[row + 1] - first;
    return begin <= end && end <= size;
  }
};

// Where each list ends among the elements of the whole column.
struct ListEnds {
  Extents extents;
  Values out;
  Faults faults;
  uint64_t first_element;
  uint32_t count;

  uint32_t tiles() const { return CountTiles(count, kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, count, [&](uint32_t row) {
      uint64_t begin = 0;
      uint64_t end = 0;
      if (!extents.Get(row, begin, end)) return faults.Report(Fault::kOffsets);
      out.Store(row, first_element + end);
    });
  }
};

}  // namespace wimble::cuda
