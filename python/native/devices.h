#pragma once

#include "native/gil.h"

namespace wimble::python {

void BindDevices(nb::module_& module);

}  // namespace wimble::python
