// What zone maps and file statistics share on their way to becoming Zones.
#pragma once

#include "expr/zones.h"

namespace wimble::vortex {

// Whether a predicate can compare bounds of this stored type.
inline bool IsOrdered(const Type& type) {
  return type.number() || type.is_text() || type.id == TypeId::kBool;
}

// Drops bounds that are not of an ordered type, and any that is a NaN, as a writer that does not
// skip NaNs leaves.
void KeepSoundBounds(Zones& zones, Memory& memory);

}  // namespace wimble::vortex
