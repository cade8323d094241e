#pragma once

#include "vortex/segment.h"

namespace wimble::vortex {

// Takes the next buffer as a scalar, and returns a node that has it in every row.
NodePtr ParseConstant(ArrayParser& in);

NodePtr MakeAllNull(TypePtr type, uint64_t length);

}  // namespace wimble::vortex
