#pragma once

#include <array>
#include <string_view>

namespace wimble::vortex {

// The arrays that a writer for a GPU keeps to. src/cuda/ does not compile unless it has a rule for
// exactly these.
inline constexpr auto kCudaArrays = std::to_array<std::string_view>({
    "fastlanes.bitpacked",
    "fastlanes.for",
    "vortex.alp",
    "vortex.bool",
    "vortex.constant",
    "vortex.datetimeparts",
    "vortex.decimal",
    "vortex.decimal_byte_parts",
    "vortex.dict",
    "vortex.ext",
    "vortex.fixed_size_list",
    "vortex.fsst",
    "vortex.list",
    "vortex.listview",
    "vortex.map",
    "vortex.null",
    "vortex.primitive",
    "vortex.runend",
    "vortex.sequence",
    "vortex.struct",
    "vortex.varbin",
    "vortex.varbinview",
    "vortex.zigzag",
});

}  // namespace wimble::vortex
