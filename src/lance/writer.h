// Writes batches as a Lance data file, in one parallel pass.
#pragma once

#include <functional>
#include <memory>

#include "array/array.h"
#include "base/context.h"
#include "base/stop_token.h"
#include "io/store.h"
#include "lance/schema.h"
#include "write/file_writer.h"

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

// Its columns are those that AssignColumns gives StoredSchema(schema).
class Writer final : public FileWriter {
 public:
  // Borrows `context`, `output` and `stop`.
  Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
         const StopToken& stop);
  ~Writer() override;

  void Add(Array batch) override;
  uint64_t Finish() override;

  // Replaces any value that the key has.
  void SetSchemaMetadata(std::string key, std::string value);
  // Returns the buffer's number, which counts from 1.
  uint32_t AddGlobalBuffer(Bytes bytes);
  // The same, for bytes that rows refer to. Returns their position in the file.
  uint64_t AddPayloads(Bytes bytes);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::lance
