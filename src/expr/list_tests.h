// What a test of a list asks of its elements.
#pragma once

#include <vector>

#include "array/predicate.h"
#include "expr/program.h"

namespace wimble {

// Programs of one input, an element. A list matches the predicate only if, for each of them, it has
// an element for which that gives true. There are some for array_has, array_has_any and
// array_has_all with constants.
std::vector<ProgramPtr> NeededElements(const Predicate& predicate, Memory& memory);

}  // namespace wimble
