// The bytes that a caller stores in a file by key.
#pragma once

#include <string_view>

#include "array/type.h"

namespace wimble {

inline constexpr std::string_view kReservedKeyPrefix = "wimble.";

// Throws InvalidArgumentError for a key that is empty, not UTF-8, reserved or repeated.
void CheckUserMetadata(const Metadata& metadata);

}  // namespace wimble
