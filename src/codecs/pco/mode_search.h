#pragma once

#include <vector>

#include "codecs/pco/metadata.h"

namespace wimble::pco {

// The modes, besides the classic one, whose structure shows in a small sample of the numbers.
// Whether they pay is for the caller to measure; any of them is lossless for any numbers.
std::vector<Mode> SuggestModes(NumberType type, const void* numbers, size_t count, Memory& memory);

}  // namespace wimble::pco
