#pragma once

#include "native/gil.h"

namespace wimble::python {

void BindShuffles(nb::module_& module);

}  // namespace wimble::python
