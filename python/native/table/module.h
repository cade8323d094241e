// The parts of the module that serve tables. wimble/_stubs/ has the signatures of each.
#pragma once

#include "native/gil.h"

namespace wimble::python {

void BindTables(nb::module_& module);

void BindBlobs(nb::module_& module);
void BindColumns(nb::module_& module);
void BindIndexes(nb::module_& module);
void BindPieces(nb::module_& module);
void BindReading(nb::module_& module);
void BindUpkeep(nb::module_& module);
void BindUpsert(nb::module_& module);
void BindVerifying(nb::module_& module);
void BindVersions(nb::module_& module);
void BindWriting(nb::module_& module);

}  // namespace wimble::python
