// Values of one size in a chunk or a block: found and checked, but not decoded.
//
//   flat           the values
//   packed group   a value that gives the bit width, then one FastLanes block
//   packed         FastLanes blocks; the last values lie flat if the size says so
//   runs           each run's value; then a byte for each run's length. A chunk has a buffer for
//                  each, and a block begins with the size of the values, as a u64
//   split bytes    the first byte of every value, then the second, and so on
#pragma once

#include "lance/read/codec.h"
#include "nodes/node.h"

namespace wimble::lance {

// Borrows bytes that are padded, and aligned to 8. The codec's compression has been undone.
class FixedValues {
 public:
  static FixedValues InChunk(const Codec& codec, std::span<const Bytes> buffers, uint64_t count,
                             Memory& memory);
  // This one undoes the compression itself.
  static FixedValues InBlock(const Codec& codec, Bytes block, uint64_t count, Memory& memory);

  // `out` is padded.
  void Decode(const Rows& rows, uint8_t* out) const;
  // For values of up to 32 bytes.
  void Visit(Rows rows, nodes::BlockVisitor visit) const;
  // Appends whether each row matches a test on numbers.
  void Test(const Predicate& predicate, NumberType number, const Rows& rows, Bitmap& out) const;
  // Turns definition levels into validity, in whatever form they are stored.
  void TestForZero(const Rows& rows, Bitmap& out) const;

 private:
  FixedValues(const Codec& codec, uint64_t count, Memory& memory)
      : kind_(codec.kind), width_(codec.width()), count_(count), run_ends_(memory) {}

  void Locate(const Codec& codec, Bytes values);
  void LocateRuns(Bytes values, Bytes lengths);

  // Calls `visit(block, rows within it)` for the packed rows. Returns the others, from flat_ on.
  template <class VisitBlock>
  Rows ForEachBlock(Rows rows, const VisitBlock& visit) const;
  RowRange RunsHolding(RowRange rows) const;

  void DecodeFlat(const Rows& rows, uint8_t* out) const;
  void DecodeRuns(const Rows& rows, uint8_t* out) const;
  void PickFromRuns(Rows rows, uint8_t* out) const;
  void DecodeSplit(const Rows& rows, uint8_t* out) const;

  Codec::Kind kind_;
  size_t width_;
  uint64_t count_;

  // The first packed_count_ values are packed. The rest, or those of the runs, are at flat_.
  const uint8_t* packed_ = nullptr;
  uint64_t packed_count_ = 0;
  unsigned bit_width_ = 0;
  const uint8_t* flat_ = nullptr;
  Vec<uint32_t> run_ends_;
  Buffer decompressed_;
};

}  // namespace wimble::lance
