// What the FSST and OnPair trainers share. Both work in rounds: encode a sample with the table so
// far, count its codes and their neighbours, and trade the least useful entries for joined pairs.
#pragma once

#include <cstdint>

#include "base/vec.h"
#include "codecs/strings.h"

namespace wimble {

// Draws about `size_bytes` of text from places spread evenly over `strings`, or all if there is no
// more. Short rows come whole, long ones in pieces, and empty ones not at all.
class StringSample {
 public:
  StringSample(JoinedStrings strings, size_t size_bytes, uint64_t seed, Memory& memory);

  JoinedStrings strings() const { return {text_.data(), offsets_}; }

 private:
  // Adds the text from `begin` to `end`, given the offset at which its first row ends.
  void Add(const uint8_t* text, uint32_t begin, uint32_t end, const uint32_t* row_end);

  Vec<uint8_t> text_;
  Vec<uint32_t> offsets_;
};

// Whether `text` runs on from one word, or UTF-8 character, into part of the next. The longest
// match must be taken, so such an entry spoils the match after it. Holding these back makes
// OnPair's codes 4 to 5% smaller for English, and 15% for Japanese.
bool IsRagged(Bytes text);

struct CodePair {
  uint16_t first;
  uint16_t second;
  uint32_t count;
};

struct CodeCounts {
  Vec<uint32_t> uses;   // By code.
  Vec<CodePair> pairs;  // Of neighbours within a row, if seen twice or more. Grouped by `first`.
};

// Counts codes below `code_limit`. No row may be empty.
CodeCounts CountCodes(const EncodedStrings<uint16_t>& encoded, uint16_t code_limit, Memory& memory);

}  // namespace wimble
