// What the string codecs take and give.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "base/vec.h"

namespace wimble {

// Strings laid end to end: string i is text[offsets[i]] up to text[offsets[i + 1]]. Null rows are
// empty. The last string is followed by kBufferPadding readable bytes, whose content has no effect.
struct JoinedStrings {
  const uint8_t* text;
  std::span<const uint32_t> offsets;  // One more than there are strings. May start above 0.

  size_t count() const { return offsets.size() - 1; }
  size_t size_bytes() const { return offsets.back() - offsets.front(); }
  Bytes operator[](size_t row) const { return {text + offsets[row], text + offsets[row + 1]}; }
};

// String i became codes[offsets[i]] up to codes[offsets[i + 1]].
template <class Code>
struct EncodedStrings {
  Vec<Code> codes;
  Vec<uint32_t> offsets;  // One more than there are strings. Starts at 0.
};

}  // namespace wimble
