#pragma once

#include "lance/schema.h"

namespace wimble::lance {

// The types in which a schema's rows are stored: ones that pylance reads in this version, and that
// convert back to `exact`. Throws UnsupportedError if there are none.
Schema StoredSchema(const Schema& exact, Version version);

}  // namespace wimble::lance
