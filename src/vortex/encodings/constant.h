#pragma once

#include "nodes/plain.h"
#include "vortex/segment.h"

namespace wimble::vortex {

// Takes the next buffer as a scalar, and returns a node that has it in every row.
NodePtr ParseConstant(ArrayParser& in);

}  // namespace wimble::vortex
