#pragma once

#include <cstdint>

namespace wimble::vortex {

// The most digits that a decimal of each width always holds.
inline constexpr int32_t kDecimal64Digits = 18;
inline constexpr int32_t kDecimal128Digits = 38;

}  // namespace wimble::vortex
