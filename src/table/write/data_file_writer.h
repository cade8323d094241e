// Writes one data file of a table. Nothing else in the table layer chooses between the formats.
//
// A Vortex file has the names and types that its fields had when it was written. Its entry lists
// every field, parents too, and a field's "column" is the ID that lance::NumberFields gives it in
// the file's own schema. A blob is a struct of its descriptor's parts, which are not listed.
#pragma once

#include <memory>
#include <span>

#include "array/array.h"
#include "base/stop_token.h"
#include "table/draft.h"

namespace wimble::table {

// Belongs to one thread, and encodes on the context's. Once a call has thrown, it can only be
// destroyed.
class DataFileWriter {
 public:
  // `fields` are whole columns, or structs with some of their children. Borrows `draft` and `stop`.
  DataFileWriter(Draft& draft, const FieldList& fields, const DataFormat& format,
                 const StopToken& stop);
  ~DataFileWriter();

  uint64_t row_count() const;
  // Lags behind the rows, by those that are still being encoded.
  uint64_t size_bytes() const;

  // `batch` has a column for each field, in order, that Convert can turn into the field's type.
  // A blob column may instead hold descriptors that were read from draft.table(); `origins` is
  // then each row's address there. Throws InvalidArgumentError for a null that a field forbids.
  void Add(Array batch, std::span<const uint64_t> origins = {});

  DataFileEntry Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::table
