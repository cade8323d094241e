#include "native/table/module.h"

namespace wimble::python {

void BindTables(nb::module_& module) {
  BindPieces(module);
  BindVersions(module);
}

}  // namespace wimble::python
