#include "native/table/module.h"

namespace wimble::python {

void BindCommits(nb::module_& module);

void BindTables(nb::module_& module) {
  BindPieces(module);
  BindVersions(module);
  BindIndexes(module);
  BindReading(module);
  BindWriting(module);
  BindColumns(module);
  BindBlobs(module);
  BindCommits(module);
  BindUpsert(module);
  BindUpkeep(module);
  BindVerifying(module);
}

}  // namespace wimble::python
