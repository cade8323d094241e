// The codecs of a mini-block page's values, which are cut into chunks that each decode alone.
#pragma once

#include <memory>

#include "lance/write/blocks.h"
#include "lance/write/plain_values.h"

namespace wimble::lance {

// Holds or borrows all the values of a page.
class ChunkCodec {
 public:
  ChunkCodec(uint64_t count, uint64_t chunk_size) : count_(count), chunk_size_(chunk_size) {}
  virtual ~ChunkCodec() = default;

  uint64_t count() const { return count_; }

  virtual std::string Describe() const = 0;
  virtual size_t buffer_count() const { return 1; }
  // About the size of all the chunks.
  virtual double EstimateSize() { return static_cast<double>(SizeOf({0, count_})); }

  // How many values the chunk that starts here should have: a power of two, from 2, which may
  // reach past the last.
  virtual uint64_t ChunkLength(uint64_t begin);
  // Appends each buffer of a chunk, padded to 8 bytes, and notes its size without the padding.
  virtual void Append(RowRange values, Vec<uint8_t>& out, std::span<uint32_t> sizes) = 0;

 protected:
  // Before any general compression.
  virtual uint64_t SizeOf(RowRange values) = 0;

 private:
  uint64_t count_;
  uint64_t chunk_size_;
};

using CodecPtr = std::unique_ptr<ChunkCodec>;

// Each keeps its chunks within `chunk_size` bytes if it can.
CodecPtr MakeFlat(FlatValues values, uint64_t chunk_size);
CodecPtr MakePacked(Words words);
CodecPtr MakeRuns(Words words, uint64_t chunk_size);
CodecPtr MakeByteSplit(Words words, uint64_t chunk_size);
CodecPtr MakeVariable(JoinedStrings strings, size_t offset_width, uint64_t chunk_size);
CodecPtr MakeFsst(JoinedStrings strings, const FsstEncoder& encoder, size_t offset_width,
                  uint64_t chunk_size, Memory& memory);
// Compresses the first buffer of each of `inner`'s chunks.
CodecPtr MakeGeneral(CodecPtr inner, General general, Memory& memory);

}  // namespace wimble::lance
