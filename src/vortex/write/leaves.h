// Structs are split into their fields, so that a reader can take one alone. What is left is a leaf:
// a column of the file, with chunks of its own.
#pragma once

#include <vector>

#include "vortex/editions.h"
#include "write/leaf.h"

namespace wimble::vortex {

// Whether a field becomes a struct layout.
bool IsSplit(const Field& exact, const Permissions& permissions);

// In depth-first order, a nullable struct's validity before its fields.
std::vector<Leaf> FindLeaves(const Schema& exact, const Schema& stored,
                             const Permissions& permissions);

}  // namespace wimble::vortex
