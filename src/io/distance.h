#pragma once

#include "io/location.h"

namespace wimble {

// The origins of a host's own storage, by what it says of itself.
inline constexpr std::string_view kNearHostOrigin = "host://";
inline constexpr std::string_view kFarHostOrigin = "remote-host://";

// What AccessTraits::remote will say of its files, before any is open.
inline bool IsRemote(const Location& place) {
  return !place.origin.empty() && place.origin != "memory://" && place.origin != kNearHostOrigin;
}

}  // namespace wimble
