#pragma once

#include "base/vec.h"
#include "native/gil.h"

namespace wimble::python {

// Reads row positions, each below `row_count`, from a buffer of integers or any iterable of them.
Vec<uint64_t> PositionsFromPython(nb::handle indices, uint64_t row_count, Memory& memory);

}  // namespace wimble::python
