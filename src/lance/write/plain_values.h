// A leaf's values in the two forms that pages know: of a fixed width, or as strings of bytes.
#pragma once

#include <string>
#include <vector>

#include "array/array.h"
#include "array/rows.h"
#include "codecs/fsst_encoder.h"
#include "lance/schema.h"

namespace wimble::lance {

// So many bits of every value, end to end.
struct Plane {
  Buffer bits;
  uint64_t bits_per_value;

  uint64_t SizeOf(uint64_t count) const { return CeilDiv(count * bits_per_value, 8); }
  // Starts on a byte, and ends in zeros.
  void Append(RowRange values, Vec<uint8_t>& out) const;
};

struct FlatValues {
  std::string codec;
  // The validity of a fixed-size list's items, at each depth that has nulls; then the values.
  std::vector<Plane> planes;
  uint64_t count = 0;

  // With each plane rounded up to bytes.
  uint64_t value_size() const;
};

// These take canonical arrays, of which `absent` rows are null or lie beneath a null.

// A packed struct's fields go side by side. Throws UnsupportedError if one has a null of its own.
FlatValues Flatten(const Array& values, const Type& stored, uint64_t absent, Memory& memory);
std::string PackedStructCodec(std::span<const uint64_t> field_bits);

// Each row of a packed struct that has text: its fields in turn, text after its length.
EncodedStrings<uint8_t> PackVariableStruct(const Array& rows, const Type& stored, uint64_t absent,
                                           Memory& memory);
std::string VariableStructCodec(const Type& stored);

// Whether a field's values differ in size: text, or a packed struct with some.
bool IsVariable(const Type& stored);

// With decimals at their stored width.
Buffer StoredBytes(const Array& values, const Type& stored, Memory& memory);

inline JoinedStrings StringsOf(const Array& text) {
  return {text.data[0].data(), {text.values.As<uint32_t>(), text.length + 1}};
}
inline JoinedStrings StringsOf(const EncodedStrings<uint8_t>& encoded) {
  return {encoded.codes.data(), encoded.offsets};
}

inline constexpr size_t kFsstTableSize = 2312;
std::string FsstCodec(const FsstEncoder& encoder, size_t offset_width);

}  // namespace wimble::lance
