// Numbers the distinct values of a sequence, in order of first appearance.
#pragma once

#include <cstdint>
#include <optional>

#include "base/vec.h"
#include "codecs/strings.h"

namespace wimble {

struct DictionaryCodes {
  Vec<uint32_t> codes;       // For each value.
  Vec<uint32_t> first_rows;  // For each code, where its value first appears.
};

// Each returns nothing as soon as it has met more than `max_distinct` values.

// Compares the bits of values of 1, 2, 4 or 8 bytes.
std::optional<DictionaryCodes> BuildDictionary(size_t width, const void* values, size_t count,
                                               size_t max_distinct, Memory& memory);
std::optional<DictionaryCodes> BuildDictionary(JoinedStrings strings, size_t max_distinct,
                                               Memory& memory);

}  // namespace wimble
