#pragma once

#include <span>

#include "base/bytes.h"

namespace wimble {

bool IsUtf8(Bytes text);

// Whether each string between neighbouring offsets, which run from 0 to text.size(), is UTF-8.
bool IsUtf8(Bytes text, std::span<const uint32_t> offsets);

}  // namespace wimble
