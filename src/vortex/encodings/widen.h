#pragma once

#include "vortex/node.h"

namespace wimble::vortex {

// Integers as those of a wider `dtype`, or as its unscaled decimals.
NodePtr Widen(DType dtype, NodePtr narrow);

}  // namespace wimble::vortex
