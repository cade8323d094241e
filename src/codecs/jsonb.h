// JSONB, the form in which Lance stores JSON. Its words are big-endian.
//
//   document   u32 kind and count, a u32 entry for each item, then the items' bytes
//   kinds      0x2 a lone scalar, 0x8 an array, 0x4 an object: its sorted keys, then their values
//   entry      4 bits of type, 28 of size: 0 null, 1 string, 2 number, 3 false, 4 true, 5 document
//   number     00 zero; 40 signed or 50 unsigned, then 1, 2, 4 or 8 bytes; 60, then a double
#pragma once

#include <string>
#include <string_view>

#include "array/array.h"

namespace wimble {

// Throws LimitError for nesting too deep for the code that recurses through a JSON value.
void CheckJsonDepth(size_t depth);

// Appends to `out`. Throws InvalidArgumentError for text that is not JSON or that repeats a key.
void EncodeJsonb(std::string_view text, std::string& out);
// Appends JSON without spaces. Throws CorruptError.
void DecodeJsonb(Bytes jsonb, std::string& out);

// From strings to large binaries, of which only the `shown` rows count, and back to strings.
Array TextToJsonb(const Array& texts, const Bitmap& shown, Memory& memory);
Array JsonbToText(const Array& documents, Memory& memory);

}  // namespace wimble
