// The wire form of each encoding that we write, put together from parts that are already encoded.
// Each is defined beside its decoder, whose file describes the layout. None of them chooses or
// compresses anything; compress/ does that.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "array/array.h"
#include "vortex/encoded.h"

namespace wimble::vortex::wire {

// Non-nullable booleans. It must be absent under a non-nullable dtype, and may be if none is null.
using ValidityChild = std::optional<Encoded>;

// Exceptions: at least one, by strictly increasing unsigned index.
struct Patches {
  Encoded indices;
  Encoded values;
};

Encoded Null(uint64_t length);
// Row `row` of `values`, `length` times.
Encoded Constant(const Array& values, uint64_t row, uint64_t length);
Encoded Bool(Buffer bits, uint64_t length, ValidityChild validity);
Encoded Primitive(NumberType number, Buffer values, ValidityChild validity);
Encoded Decimal(size_t width, Buffer values, ValidityChild validity);
Encoded VarBin(Buffer text, Encoded offsets, ValidityChild validity);
Encoded VarBinView(Buffer views, std::vector<Buffer> data, ValidityChild validity);

Encoded Struct(uint64_t length, std::vector<Encoded> fields, ValidityChild validity);
Encoded List(Encoded elements, Encoded offsets, ValidityChild validity);
Encoded ListView(Encoded elements, Encoded offsets, Encoded sizes, ValidityChild validity);
Encoded FixedSizeList(uint64_t length, Encoded elements, ValidityChild validity);
Encoded Map(Encoded list_view_of_entries);
Encoded Extension(Encoded storage);
Encoded Masked(Encoded non_nullable, ValidityChild validity);
// At least one chunk.
Encoded Chunked(std::vector<Encoded> chunks, Memory& memory);

Encoded BitPacked(NumberType number, uint64_t length, unsigned bit_width, Buffer packed,
                  std::optional<Patches> patches, ValidityChild validity);
Encoded FrameOfReference(Int128 reference, Encoded differences);
Encoded ZigZag(Encoded unsigned_values);
Encoded Sequence(NumberType number, uint64_t length, Int128 first, int64_t step);
// `bases` and `deltas` are of whole blocks, in transposed order.
Encoded Delta(uint64_t length, Encoded bases, Encoded deltas, ValidityChild validity);

// `codes_nullable` is the nullability of the codes' dtype.
Encoded Dictionary(Encoded codes, bool codes_nullable, Encoded values);
Encoded RunEnd(uint64_t length, Encoded ends, Encoded values);
// `indices` is of whole blocks.
Encoded RunLength(uint64_t length, Encoded values, Encoded indices, Encoded block_offsets);
// `fill` is a serialized scalar.
Encoded Sparse(uint64_t length, std::string_view fill, Patches patches, Memory& memory);

Encoded Alp(unsigned exponent, unsigned factor, Encoded integers, std::optional<Patches> patches);
Encoded AlpRd(unsigned right_bit_width, std::span<const uint16_t> dictionary, Encoded left_codes,
              Encoded right_parts, std::optional<Patches> patches);
Encoded DateTimeParts(Encoded days, Encoded seconds, Encoded subseconds);
// With lower parts, most significant first, it is written as vortex.decimal_byte_parts.v2.
Encoded DecimalParts(Encoded top, std::vector<Encoded> lower);

Encoded Fsst(Buffer symbols, Buffer symbol_lengths, Buffer codes, Encoded lengths,
             Encoded code_offsets, ValidityChild validity);
// The form with two buffers, which releases before 0.67.0 need.
Encoded LegacyFsst(Buffer symbols, Buffer symbol_lengths, Buffer codes, Encoded lengths,
                   Encoded code_offsets, ValidityChild validity);
Encoded OnPair(Buffer token_bytes, Encoded token_offsets, Encoded codes, Encoded code_offsets,
               Encoded lengths, ValidityChild validity);

// These two hold the valid values only. `number` is ignored for strings.
struct ZstdFrame {
  Buffer bytes;
  uint64_t plain_size;
  uint64_t value_count;
};
Encoded Zstd(NumberType number, uint64_t length, std::vector<ZstdFrame> frames,
             ValidityChild validity);

struct PcoChunk {
  Buffer metadata;
  std::vector<Buffer> pages;
  std::vector<uint32_t> page_counts;
};
Encoded Pco(NumberType number, uint64_t length, Bytes header, std::vector<PcoChunk> chunks,
            ValidityChild validity);

}  // namespace wimble::vortex::wire
