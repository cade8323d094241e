// The chunks of a mini-block page: where each lies, and what it holds.
//
//   table   a u16 or u32 for each chunk: (its size / 8 - 1) << 4 | log2 of its count of values.
//           The last chunk has the values that remain
//   chunk   u16 count of entries | [u16 size of the repetition levels] | [the same of the
//           definition levels] | a u16 or u32 size for each buffer of values | then each of those
//           parts. The header and each part are padded to 8 bytes
#pragma once

#include <array>

#include "array/rows.h"
#include "base/function_ref.h"
#include "nodes/stored_buffer.h"

namespace wimble::lance {

// A read is kept small enough to stay in the processor's cache, where chunks and rows allow.
inline constexpr uint64_t kLargestPageRead = uint64_t{256} << 10;

struct ChunkFormat {
  static constexpr size_t kMaxBuffers = 8;

  bool has_repetition;
  bool has_definition;
  bool large;  // Whether the table's words and the sizes of buffers are u32.
  size_t buffer_count;
};

// One chunk, with parts that are padded and aligned to 8.
struct Chunk {
  size_t number;
  RowRange slots;  // Of its values, among the page's.
  uint64_t entry_count;
  Bytes repetition;
  Bytes definition;
  std::array<Bytes, ChunkFormat::kMaxBuffers> buffers;
};

// Chunk i holds some or all of each of the things, be they slots or rows, from begins[i] up to
// ends[i]. Both ascend, and leave no gap; `begins` has one more, the count of the things.
struct ChunkContents {
  const uint64_t* begins;
  const uint64_t* ends;
};

class Chunks {
 public:
  Chunks(ChunkFormat format, Bytes table, uint64_t slot_count, nodes::StoredBuffer chunks,
         Memory& memory);

  size_t count() const { return offsets_.size() - 1; }
  size_t buffer_count() const { return format_.buffer_count; }
  ChunkContents slots() const { return {slots_.data(), slots_.data() + 1}; }
  uint64_t size_bytes() const { return 2 * offsets_.size() * sizeof(uint64_t); }

  // Visits each chunk that holds any of `wanted`, with those that it holds.
  void ForEach(ReadSet& reads, ChunkContents contents, const Rows& wanted,
               FunctionRef<void(const Chunk&, const Rows&)> visit) const;
  bool Plan(ReadSet& reads, ChunkContents contents, const Rows& wanted) const;

 private:
  class Walk;

  Chunk Parse(size_t number, const uint8_t* bytes) const;

  ChunkFormat format_;
  nodes::StoredBuffer chunks_;
  Vec<uint64_t> offsets_;
  Vec<uint64_t> slots_;
};

}  // namespace wimble::lance
