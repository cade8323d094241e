// Pcodec's wrapped format, which compresses numbers of 2, 4 or 8 bytes without loss. It has three
// kinds of component, which the enclosing format stores where it likes:
//   header          the format's version
//   chunk metadata  how the chunk's numbers are transformed and binned
//   page            a run of the chunk's numbers; needs the other two and its own count to decode
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"
#include "base/numbers.h"

namespace wimble::pco {

// The format's limit on the numbers in one chunk, and so in one page.
inline constexpr size_t kMaxChunkValues = size_t{1} << 24;
// A good size for chunks: larger ones save little metadata and fit their numbers less closely.
inline constexpr size_t kDefaultChunkValues = size_t{1} << 18;

// One chunk's parsed metadata and decoding tables. Immutable, so threads may share it.
// Damaged bytes throw CorruptError, and a newer version of the format UnsupportedError.
class ChunkDecoder {
 public:
  // Keeps neither `header` nor `chunk_metadata`. No bytes given to this class need padding.
  ChunkDecoder(Bytes header, Bytes chunk_metadata, NumberType type, Memory& memory);

  size_t size_bytes() const;

  // Writes exactly `count` numbers, all that the page holds, to `out`, which is aligned for them.
  void DecodePage(Bytes page, size_t count, void* out, Memory& memory) const;

 private:
  struct Chunk;
  std::shared_ptr<const Chunk> chunk_;
};

struct EncodedChunk {
  Buffer metadata;
  std::vector<Buffer> pages;
  std::vector<uint32_t> page_counts;  // How many numbers each page holds.
};

// The header that goes with what EncodeChunk writes.
Bytes Header();

// Compresses from 1 to kMaxChunkValues numbers, which are aligned but need no padding. Each page
// but the last holds `page_values` of them. The same input always gives the same bytes.
EncodedChunk EncodeChunk(NumberType type, const void* values, size_t count, size_t page_values,
                         Memory& memory);

// Predicts the total size in bytes of compressing `count` numbers, however many, from many short
// runs of them. Its cost is bounded whatever the count. It overlooks long-range repetition.
size_t EstimateSize(NumberType type, const void* values, size_t count, Memory& memory);

}  // namespace wimble::pco
