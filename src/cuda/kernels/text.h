// Kernels for strings, with a thread for each.
//
// Every encoding decodes to Arrow's views, which dictionaries and runs then repeat like any other
// value. The view of a null row is empty. A column that is wanted with offsets is joined at the
// end.
#pragma once

#include "cuda/kernels/structure.h"

namespace wimble::cuda {

using View = Vector<uint32_t>;  // The size; then the text, or its prefix, buffer and offset.
inline constexpr uint32_t kMostInlineText = 12;
inline constexpr uint64_t kHighBits = 0x8080808080808080;

// `text` is aligned to 8 bytes.
WIMBLE_ANYWHERE bool HoldsUtf8(Span text, uint64_t at, uint64_t end) {
  while (at < end) {
    if (at % 8 == 0 && end - at >= 8 && (text.LoadAt<uint64_t>(at) & kHighBits) == 0) {
      at += 8;
      continue;
    }
    const unsigned lead = text.Load<uint8_t>(at++);
    if (lead < 0x80) continue;
    unsigned more = lead >= 0xF0 ? 3 : lead >= 0xE0 ? 2 : 1;
    if (lead < 0xC2 || lead > 0xF4 || more > end - at) return false;
    // The second byte rules out overlong forms, surrogates, and all beyond U+10FFFF.
    unsigned least = lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    unsigned most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    for (; more != 0; --more, least = 0x80, most = 0xBF) {
      const unsigned next = text.Load<uint8_t>(at++);
      if (next < least || next > most) return false;
    }
  }
  return true;
}

// Where one array's strings go: its stretch of one of the column's buffers, and its views.
struct TextSink {
  Span text;
  Span views;
  Flags valid;
  Faults faults;
  uint32_t buffer;
  uint32_t first_offset;  // Of `text` within that buffer.
  bool utf8;

  WIMBLE_ANYWHERE uint32_t count() const { return static_cast<uint32_t>(views.size / 16); }

  // `source` is `text`, unless the string is short enough for its view to hold it.
  WIMBLE_ANYWHERE void Put(uint32_t row, Span source, uint64_t begin, uint32_t size,
                           bool ascii = false) const {
    if (!valid[row]) return PutNull(row);
    if (utf8 && !ascii && !HoldsUtf8(source, begin, begin + size)) faults.Report(Fault::kUtf8);
    const bool is_inline = size <= kMostInlineText;
    View view{{size, 0, is_inline ? 0 : buffer,
               is_inline ? 0 : first_offset + static_cast<uint32_t>(begin)}};
    WIMBLE_UNROLL
    for (unsigned i = 0; i < kMostInlineText; ++i) {
      if (i < (is_inline ? size : 4)) {
        view.words[1 + i / 4] |= uint32_t{source.Load<uint8_t>(begin + i)} << 8 * (i % 4);
      }
    }
    views.Store(row, view);
  }
  WIMBLE_ANYWHERE void PutNull(uint32_t row) const { views.Store(row, View{}); }
};

// Views of text that is in place already.
struct ViewsFromOffsets {
  Extents extents;
  TextSink sink;

  uint32_t tiles() const { return CountTiles(sink.count(), kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, sink.count(), [&](uint32_t row) {
      uint64_t begin = 0;
      uint64_t end = 0;
      if (!extents.Get(row, begin, end)) return sink.faults.Report(Fault::kOffsets);
      sink.Put(row, sink.text, begin, static_cast<uint32_t>(end - begin));
    });
  }
};

// The same from stored views, of which it trusts neither the prefix nor the padding.
struct ViewsFromViews {
  Span stored;
  Span buffers;  // For each of the stored ones, two u64: its offset in the sink's text, and size.
  TextSink sink;

  uint32_t tiles() const { return CountTiles(sink.count(), kTileRows); }

  WIMBLE_ANYWHERE void Run(Thread thread) const {
    ForEachRow(thread, sink.count(), [&](uint32_t row) {
      if (!sink.valid[row]) return sink.PutNull(row);
      const auto view = stored.Load<View>(row);
      const uint32_t size = view.words[0];
      if (size <= kMostInlineText) return sink.Put(row, stored, uint64_t{16} * row + 4, size);
      if (view.words[2] >= buffers.size / 16) return sink.faults.Report(Fault::kView);
      const auto buffer = buffers.Load<Vector<uint64_t>>(view.words[2]);
      if (uint64_t{view.words[3]} + size > buffer.words[1]) return sink.faults.Report(Fault::kView);
      sink.Put(row, sink.text, buffer.words[0] + view.words[3], size);
    });
  }
};

// Sums over a block, in shared memory. Each of its three steps takes a phase.
struct BlockSums {
  static constexpr unsigned kGroup = 16;

  WIMBLE_ANYWHERE void Set(uint32_t thread, uint64_t value) {
    sums[thread / kGroup][thread % kGroup] = value;
  }
  WIMBLE_ANYWHERE void SumGroups(uint32_t thread) {
    if (thread >= kThreads / kGroup) return;
    uint64_t total = 0;
    for (unsigned i = 0; i <= kGroup; ++i) {
      const uint64_t own = i < kGroup ? sums[thread][i] : 0;
      sums[thread][i] = total;
      total += own;
    }
  }
  // The sum of the values of the threads below `thread`, which may be kThreads.
  WIMBLE_ANYWHERE uint64_t Before(uint32_t thread) const {
    uint64_t total = thread < kThreads ? sums[thread / kGroup][thread % kGroup] : 0;
    for (unsigned group = 0; group < thread / kGroup; ++group) total += sums[group][kGroup];
    return total;
  }

  // The last of each group is its total, and also sets the groups in different banks.
  uint64_t sums[kThreads / kGroup][kGroup + 1];
};

// Writes one string a word at a time, but for the words that it shares with its neighbours.
class WordWriter {
 public:
  WIMBLE_ANYWHERE WordWriter(Span text, uint64_t begin)
      : text_(text), word_(begin - begin % 8), own_from_(begin % 8), filled_(begin % 8) {}

  // `bytes` is zero above its `size`.
  WIMBLE_ANYWHERE void Append(uint64_t bytes, unsigned size) {
    pending_ |= bytes << 8 * filled_;
    const unsigned room = 8 - filled_;
    filled_ += size;
    if (filled_ < 8) return;
    Write(8);
    pending_ = room == 8 ? 0 : bytes >> 8 * room;
    word_ += 8;
    own_from_ = 0;
    filled_ -= 8;
  }
  WIMBLE_ANYWHERE void Finish() { Write(filled_); }

 private:
  WIMBLE_ANYWHERE void Write(unsigned end) {
    if (own_from_ == 0 && end == 8) return text_.StoreAt(word_, pending_);
    for (unsigned i = own_from_; i < end; ++i) {
      text_.Store(word_ + i, static_cast<uint8_t>(pending_ >> 8 * i));
    }
  }

  Span text_;
  uint64_t word_;
  uint64_t pending_ = 0;
  unsigned own_from_;
  unsigned filled_;
};

// FSST, with the symbols in shared memory. The host has to add up the lengths to make room for the
// text, so it also says where each tile's starts.
struct Fsst {
  static constexpr unsigned kPhases = 3;
  static constexpr unsigned kEscape = 255;
  struct Table {
    uint64_t symbols[kThreads];  // Each is zero above its size.
    uint8_t sizes[kThreads];
  };
  struct Shared {
    Table table;
    BlockSums lengths;
  };

  Span table;
  Span codes;
  Extents code_extents;
  Integers lengths;
  Span tile_starts;  // A u64 for each.
  TextSink sink;

  uint32_t tiles() const { return CountTiles(sink.count(), kThreads); }

  WIMBLE_ANYWHERE void Run(Thread thread, unsigned phase, Shared& shared) const {
    const uint32_t row = thread.tile * kThreads + thread.index;
    if (phase == 0) {
      shared.table.symbols[thread.index] = table.Load<uint64_t>(thread.index);
      shared.table.sizes[thread.index] = table.Load<uint8_t>(8 * kThreads + thread.index);
      return shared.lengths.Set(thread.index, row < sink.count() ? lengths[row] : 0);
    }
    if (phase == 1) return shared.lengths.SumGroups(thread.index);
    if (row >= sink.count()) return;
    const uint64_t begin =
        tile_starts.Load<uint64_t>(thread.tile) + shared.lengths.Before(thread.index);
    const uint64_t size = lengths[row];
    const bool fits = begin <= sink.text.size && size <= sink.text.size - begin;
    if (!fits || !Expand(row, begin, static_cast<uint32_t>(size), shared.table)) {
      sink.faults.Report(Fault::kFsstLength);
    }
  }

 private:
  WIMBLE_ANYWHERE bool Expand(uint32_t row, uint64_t begin, uint32_t size,
                              const Table& symbols) const {
    uint64_t at = 0;
    uint64_t end = 0;
    if (!code_extents.Get(row, at, end)) return false;
    WordWriter writer(sink.text, begin);
    uint64_t all_bytes = 0;
    uint32_t left = size;
    while (at < end) {
      const unsigned code = codes.Load<uint8_t>(at++);
      if (code == kEscape && at == end) return false;
      const uint64_t bytes = code == kEscape ? codes.Load<uint8_t>(at++) : symbols.symbols[code];
      const unsigned added = code == kEscape ? 1 : symbols.sizes[code];
      if (added > left) return false;
      writer.Append(bytes, added);
      all_bytes |= bytes;
      left -= added;
    }
    if (left != 0) return false;
    writer.Finish();
    sink.Put(row, sink.text, begin, size, (all_bytes & kHighBits) == 0);
    return true;
  }
};

// The size of the text behind each kThreads views.
struct SumSizes {
  static constexpr unsigned kPhases = 3;
  using Shared = BlockSums;

  Span views;
  Span out;  // A u64 for each tile.

  uint32_t tiles() const { return CountTiles(views.size / 16, kThreads); }

  WIMBLE_ANYWHERE void Run(Thread thread, unsigned phase, Shared& sizes) const {
    const uint64_t offset = 16 * (uint64_t{thread.tile} * kThreads + thread.index);
    if (phase == 0)
      sizes.Set(thread.index, offset < views.size ? views.LoadAt<uint32_t>(offset) : 0);
    if (phase == 1) sizes.SumGroups(thread.index);
    if (phase == 2 && thread.index == 0) out.Store(thread.tile, sizes.Before(kThreads));
  }
};

// Views, which other kernels made without a fault, to offsets and joined text. Threads are laid
// over the words of the output, so the stores coalesce and a long string is shared among them.
struct JoinText {
  static constexpr unsigned kPhases = 4;
  struct Shared {
    BlockSums sizes;
    uint64_t starts[kThreads + 1];
  };

  Span views;
  Span buffers;  // All that the views refer to, each `buffer_size` after the one before.
  uint64_t buffer_size;
  Span tile_starts;
  Values ends;
  Span text;

  uint32_t tiles() const { return CountTiles(views.size / 16, kThreads); }

  WIMBLE_ANYWHERE void Run(Thread thread, unsigned phase, Shared& shared) const {
    const uint64_t first_row = uint64_t{thread.tile} * kThreads;
    const uint64_t row = first_row + thread.index;
    const bool has_row = row < views.size / 16;
    if (phase == 0) shared.sizes.Set(thread.index, has_row ? views.LoadAt<uint32_t>(16 * row) : 0);
    if (phase == 1) shared.sizes.SumGroups(thread.index);
    if (phase == 2) {
      const auto first = tile_starts.Load<uint64_t>(thread.tile);
      const uint64_t end = first + shared.sizes.Before(thread.index + 1);
      if (thread.index == 0) shared.starts[0] = first;
      shared.starts[thread.index + 1] = end;
      if (has_row) ends.Store(row, end);
    }
    if (phase != 3) return;
    const uint64_t begin = shared.starts[0];
    const uint64_t end = shared.starts[kThreads];
    for (uint64_t word = (begin / 8 + thread.index) * 8; word < end; word += 8 * kThreads) {
      CopyWord(first_row, shared.starts, word < begin ? begin : word, Least(word + 8, end));
    }
  }

 private:
  WIMBLE_ANYWHERE void CopyWord(uint64_t first_row, const uint64_t* starts, uint64_t at,
                                uint64_t end) const {
    WordWriter writer(text, at);
    while (at < end) {
      unsigned row = 0;  // The last that starts by `at`, and so the one that holds it.
      for (unsigned step = kThreads / 2; step != 0; step /= 2) {
        if (starts[row + step] <= at) row += step;
      }
      const auto view = views.Load<View>(first_row + row);
      const bool is_inline = view.words[0] <= kMostInlineText;
      const Span source = is_inline ? views : buffers;
      uint64_t from =
          at - starts[row] +
          (is_inline ? 16 * (first_row + row) + 4 : view.words[2] * buffer_size + view.words[3]);
      for (const uint64_t stop = Least(end, starts[row + 1]); at < stop; ++at) {
        writer.Append(source.Load<uint8_t>(from++), 1);
      }
    }
    writer.Finish();
  }
};

}  // namespace wimble::cuda
