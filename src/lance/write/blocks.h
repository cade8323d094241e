// Codecs that turn all their values into one buffer: for a chunk's levels and a page's dictionary.
#pragma once

#include <string>

#include "base/vec.h"
#include "codecs/strings.h"
#include "lance/write/settings.h"

namespace wimble::lance {

// Values of 1, 2, 4 or 8 bytes, taken as unsigned.
struct Words {
  size_t width;
  const uint8_t* data;
  uint64_t count;

  Words Slice(uint64_t begin, uint64_t size) const { return {width, data + begin * width, size}; }
  Bytes bytes() const { return {data, count * width}; }

  unsigned BitWidth() const;
  // As if none were too long for a byte to count.
  uint64_t CountRuns() const;
};

// One FastLanes block, filled up with zeros.
void AppendPackedBlock(Words words, unsigned bit_width, Vec<uint8_t>& out);

// Whole blocks at one width, and then a last one or the bare values, whichever is smaller.
uint64_t OutOfLineSize(uint64_t count, size_t width, unsigned bit_width);
void AppendOutOfLine(Words words, unsigned bit_width, Vec<uint8_t>& out);
std::string OutOfLineCodec(size_t width, unsigned bit_width);

// Appends a value and a length for each run, of at most 255.
void AppendRuns(Words words, Vec<uint8_t>& values, Vec<uint8_t>& lengths);

// The end of each string and a start before them, counting from `first`, and then the text.
void AppendStrings(JoinedStrings strings, size_t offset_width, uint64_t first, Vec<uint8_t>& out);

// The size of the input, and then its LZ4 block or zstd frame.
void AppendCompressed(Bytes input, General general, Vec<uint8_t>& out);
std::string GeneralCodec(General general, std::string_view inner);

inline void AppendNumber(uint64_t value, size_t width, Vec<uint8_t>& out) {
  // The padding takes the rest.
  StoreAt(out.Extend(width), value);
}

inline void PadTo(size_t multiple, size_t start, Vec<uint8_t>& out) {
  AppendNumber(0, (start - out.size()) & (multiple - 1), out);
}

}  // namespace wimble::lance
