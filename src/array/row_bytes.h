// A canonical byte form for one row of a plain type: two rows have the same bytes exactly when they
// hold the same bits, whatever lies under their nulls. Stored schemas use it, so it cannot change.
//
//   null          0
//   bool          0 for null, 1 for false, 2 for true
//   fixed width   1, or 0 for null; the value
//   text          a varint: the size plus 1, or 0 for null; the bytes
//   list          a varint: the size plus 1, or 0 for null; each element
//   fixed list    1, or 0 for null; each element
//   struct        1, or 0 for null; each field
//
// Under a null come blanks, which are valid zeros and empty values, so a row never decodes to much
// more than its own size.
#pragma once

#include "array/builder.h"

namespace wimble {

void AppendRowBytes(const Array& array, uint64_t row, Vec<uint8_t>& out);

// Consumes one row. Throws CorruptError if it is malformed, or if a string is not UTF-8 and
// `check_utf8` is set.
void ReadRowBytes(ByteReader& reader, bool check_utf8, Builder& out);

}  // namespace wimble
