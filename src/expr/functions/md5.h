#pragma once

#include <array>

#include "base/bytes.h"

namespace wimble {

// The digest of RFC 1321.
std::array<uint8_t, 16> Md5(Bytes message);

}  // namespace wimble
