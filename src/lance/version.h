#pragma once

#include <cstdint>
#include <string_view>

namespace wimble::lance {

// The versions of the data file that Wimble reads and writes, oldest first.
// NOLINTNEXTLINE(readability-identifier-naming)
enum class Version : uint8_t { k2_0, k2_1, k2_2 };

// As a footer or a manifest numbers it. Throws UnsupportedError for any other.
Version VersionFromNumbers(uint32_t major, uint32_t minor);
// "2.1", or "stable". Throws UnsupportedError or InvalidArgumentError.
Version ParseVersion(std::string_view name);
std::string_view VersionName(Version version);

}  // namespace wimble::lance
