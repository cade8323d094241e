// Reads two kinds of small Arrow IPC file: a pickled pyarrow expression, and a list of numbers.
#pragma once

#include <vector>

#include "base/vec.h"
#include "expr/values/scalar.h"

namespace wimble {

struct IpcRow {
  Metadata metadata;           // The schema's.
  std::vector<Scalar> values;  // The first row of each column, with dictionaries looked up.
};

// Throws CorruptError, UnsupportedError for a type that has no Scalar, or LimitError.
IpcRow ReadFirstIpcRow(Bytes file);

// The values of a file with one batch of one column: up to `most` uint32s, none null, and perhaps
// compressed with zstd. Throws CorruptError.
Vec<uint32_t> ReadIpcNumbers(Bytes file, uint64_t most, Memory& memory);

}  // namespace wimble
