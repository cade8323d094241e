#pragma once

#include "array/type.h"
#include "vortex/editions.h"

namespace wimble::vortex {

// The form (see dtype.h) in which a schema's rows are stored: one that vortex-data opens, that the
// permissions allow, and that converts back to `exact`. Throws UnsupportedError if there is none.
Schema StoredSchema(const Schema& exact, const Permissions& permissions);

}  // namespace wimble::vortex
