// Values whose parts lie together, as in full-zip pages and packed structs.
//
//   fixed-size list   [a validity bit for each item, in whole bytes] | the items
//   struct            its fields in turn, each string after its length
//   boolean           a byte; in a list, a bit
#pragma once

#include "array/builder.h"
#include "lance/read/strings.h"

namespace wimble::lance {

// Appends a value from the front of each of `values`, which are padded, and removes it from there.
void Unzip(const Codec& codec, std::span<Bytes> values, Builder& out);

// Removes a string or a struct, and the length of `width` bytes ahead of it, from `bytes`.
Bytes PopSized(Bytes& bytes, size_t width);

// Adds one string, which `codec` may have compressed by itself.
void AddZippedString(const Codec& codec, Bytes stored, TextJoiner& text, Memory& memory);

}  // namespace wimble::lance
