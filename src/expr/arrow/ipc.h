// Reads the small Arrow IPC file that a pyarrow expression pickles as.
#pragma once

#include <vector>

#include "expr/values/scalar.h"

namespace wimble {

struct IpcRow {
  Metadata metadata;           // The schema's.
  std::vector<Scalar> values;  // The first row of each column, with dictionaries looked up.
};

// Throws CorruptError, UnsupportedError for a type that has no Scalar, or LimitError.
IpcRow ReadFirstIpcRow(Bytes file);

}  // namespace wimble
