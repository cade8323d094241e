#pragma once

#include <cstdint>

#include "array/array.h"

namespace wimble {

// Writes batches as one file of either format, in one parallel pass. The same rows give the same
// bytes, however they are batched and on however many threads. Once a call has thrown, it can only
// be destroyed.
class FileWriter {
 public:
  virtual ~FileWriter() = default;

  // `batch` is of the schema's type.
  virtual void Add(Array batch) = 0;
  // Returns the number of rows. It does not commit the output.
  virtual uint64_t Finish() = 0;
};

}  // namespace wimble
