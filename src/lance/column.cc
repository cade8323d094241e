#include "lance/column.h"

namespace wimble::lance {

std::shared_ptr<const Column> MakeColumn(std::shared_ptr<const Container> /*container*/,
                                         const SchemaField& /*field*/) {
  throw UnsupportedError("Lance pages are not supported");
}

}  // namespace wimble::lance
