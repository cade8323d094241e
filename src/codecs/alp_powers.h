// The constants by which ALP scales. Each is the double nearest its power of ten, and rounds to the
// nearest float too. A decoder must multiply by exactly these.
#pragma once

#include <array>
#include <cstddef>

namespace wimble {

// clang-format off
inline constexpr std::array kAlpPowers{
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22, 1e23};
inline constexpr std::array kAlpInversePowers{
    1e0, 1e-1, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9, 1e-10, 1e-11, 1e-12, 1e-13, 1e-14,
    1e-15, 1e-16, 1e-17, 1e-18, 1e-19, 1e-20, 1e-21, 1e-22, 1e-23};
// clang-format on

// How many of them apply to floats of 4 bytes.
inline constexpr size_t kAlpFloat32Powers = 11;

}  // namespace wimble
