// Schemas, batches and streams, to and from pyarrow, which is imported on first use.
#pragma once

#include <memory>
#include <vector>

#include "array/array.h"
#include "native/gil.h"

namespace wimble::python {

Schema SchemaFromPython(nb::handle schema);
nb::object SchemaToPython(const Schema& schema);

// Makes pyarrow objects of one schema, which is converted only once.
class BatchConverter {
 public:
  explicit BatchConverter(const Schema& schema);

  const nb::object& schema() const { return schema_; }
  nb::object ToBatch(Array batch) const;
  nb::object ToTable(std::vector<Array> batches) const;

 private:
  nb::object schema_;
};

// Reads a Python iterator of record batches, all of `schema`. Use it without the GIL.
std::unique_ptr<BatchReader> BatchesFromPython(nb::handle schema, nb::handle iterator);

// Wraps `reader` so that it never waits while holding the GIL, even when it is destroyed.
std::unique_ptr<BatchReader> DropGilToWait(std::unique_ptr<BatchReader> reader);

// The capsule that __arrow_c_stream__ returns.
nb::capsule StreamToPython(std::unique_ptr<BatchReader> reader);

}  // namespace wimble::python
