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
#include "table/blob/blob_writer.h"
#include "table/draft.h"

namespace wimble::table {

// Calls `take` with the batch, and where that throws CapacityError, with its halves in turn.
// `first` is the piece's place in the batch.
void TakeInPieces(const Array& batch, Memory& memory,
                  FunctionRef<void(const Array& piece, uint64_t first)> take);

// Belongs to one thread, and encodes on the context's. Once a call has thrown, it can only be
// destroyed.
class DataFileWriter {
 public:
  // `fields` are whole columns, or structs with some of their children. Borrows `draft` and `stop`.
  DataFileWriter(Draft& draft, const FieldList& fields, const DataFormat& format,
                 const StopToken& stop, const BlobOptions& blobs = {});
  ~DataFileWriter();

  uint64_t row_count() const;
  // These lag behind, by the rows that are still being encoded.
  uint64_t rows_written() const;
  uint64_t size_bytes() const;

  // `batch` has a column for each field, in order, that Convert can turn into the field's type.
  // A blob column may instead hold descriptors that were read from draft.table(); `origins` is
  // then each row's address there. Throws InvalidArgumentError for a null that a field forbids.
  void Add(const Array& batch, std::span<const uint64_t> origins = {});

  DataFileEntry Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::table
