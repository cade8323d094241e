// Writes batches as a Lance data file, in one parallel pass.
#pragma once

#include <functional>
#include <memory>

#include "array/array.h"
#include "base/context.h"
#include "base/stop_token.h"
#include "io/store.h"
#include "lance/schema.h"

namespace wimble::lance {

struct WriterOptions {
  Version version = Version::k2_2;
  bool compact = false;
  Metadata metadata;
  // Called on the writing thread with the rows and bytes written so far, and once at the end.
  std::function<void(uint64_t rows, uint64_t bytes)> progress;
  // The schema as a table numbers it. It must be in the types that are stored.
  std::optional<FieldList> fields;
};

// The same rows give the same bytes, however they are batched and on however many threads. Its
// columns are those that AssignColumns gives StoredSchema(schema). Once a call has thrown, it can
// only be destroyed.
class Writer {
 public:
  // Borrows `context`, `output` and `stop`.
  Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
         const StopToken& stop);
  ~Writer();

  // `batch` is of the schema's type.
  void Add(Array batch);
  // Replaces any value that the key has.
  void SetSchemaMetadata(std::string key, std::string value);
  // Returns the buffer's number, which counts from 1.
  uint32_t AddGlobalBuffer(Bytes bytes);
  // The same, for bytes that rows refer to. Returns their position in the file.
  uint64_t AddPayloads(Bytes bytes);

  // Returns the number of rows. It does not commit the output.
  uint64_t Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::lance
