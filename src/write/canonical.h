// Encoders take canonical arrays, whose every byte follows from their rows:
//
//   validity   empty unless a row is null
//   bitmaps    zero past the last row; booleans are false under nulls
//   numbers    a null repeats the valid value before it, or else the first. Decimals that all fit
//              8 bytes, or 16, take no more
//   text       32-bit offsets from 0 into exactly the text, which is padded unless it is above
//              kMaxCodedText; nulls are empty
//   lists      32-bit offsets from 0 into exactly the elements; nulls are empty
//   beneath a null struct or fixed-size list, rows are null, or if they may not be, filled as nulls
#pragma once

#include <span>

#include "array/array.h"
#include "array/rows.h"

namespace wimble {

// More text than this in one chunk is a few huge values. It is not worth copying for the codecs.
inline constexpr uint64_t kMaxCodedText = 16 << 20;

struct ArrayPart {
  const Array* array;
  RowRange rows;
};

// Joins parts, whose one plain type converts to the stored field's. Rows that are not `visible` lie
// beneath a null. Copies nothing that is canonical already. Throws InvalidArgumentError for a null
// that the field forbids, or bad UTF-8.
Array MakeCanonical(const Field& stored, std::span<const ArrayPart> parts, const Validity& visible,
                    Memory& memory);

// The rows of `parts` that are both visible and valid. It looks at their top level alone. Throws if
// a visible one is null and that is not `nullable`.
Validity PresentRows(std::span<const ArrayPart> parts, bool nullable, const Validity& visible,
                     Memory& memory);

}  // namespace wimble
