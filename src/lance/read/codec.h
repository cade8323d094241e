// How a page's values, levels or dictionary are compressed: a CompressiveEncoding message, parsed.
//
// One codec has different bytes in each of three places: a mini-block's chunks, a full-zip page's
// values, and the blocks that hold levels and dictionaries. fixed_values.h, strings.h and unzip.h
// give the layouts.
#pragma once

#include <memory>
#include <vector>

#include "array/type.h"
#include "base/memory.h"
#include "codecs/fsst_decoder.h"
#include "lance/descriptors.h"

namespace wimble::lance {

struct Codec {
  enum class Kind : uint8_t {
    kFlat,
    kText,
    kNulls,        // Takes no bytes.
    kPackedGroup,  // Up to 1,024 values, after their bit width.
    kPacked,       // Any number, at `packed_bits`.
    kRuns,
    kSplitBytes,
    kFixedList,
    kStruct,
  };

  Kind kind = Kind::kFlat;
  uint64_t bits = 0;  // Of a value; for text, of an offset or a length.
  uint64_t packed_bits = 0;
  uint64_t dimension = 0;
  bool items_nullable = false;
  std::vector<Codec> children;  // A fixed-size list's items, or a struct's fields.

  // These two wrap the rest, and are undone in this order.
  Compression compression = Compression::kNone;
  std::shared_ptr<const FsstDecoder> symbols;

  size_t width() const { return bits / 8; }
};

// Throws CorruptError unless the result holds values of the plain type.
Codec ParseCodec(Bytes message, const Type& type);
// The same for unsigned integers of whichever width it says.
Codec ParseIntegerCodec(Bytes message);

// The codec of values of a fixed size that lie as they are, with no nulls within them.
Codec PlainCodec(const Type& type);
// The size of such a value in bits.
uint64_t PlainBits(const Type& type);

// Null if the table says that the strings are not coded.
std::shared_ptr<const FsstDecoder> ParseSymbolTable(Bytes table);

// LZ4 is a u32 size and a block; zstd is a u64 size and a frame, or just a frame.
Buffer Decompress(Compression compression, Bytes stored, Memory& memory);

}  // namespace wimble::lance
