// Writes a stream of batches as a Vortex file, in one parallel pass.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "array/array.h"
#include "base/context.h"
#include "base/stop_token.h"
#include "io/store.h"

namespace wimble::vortex {

struct WriterOptions {
  bool compact = false;
  // Names of editions, "default" among them, or nothing for no restriction.
  std::optional<std::vector<std::string>> editions = std::vector<std::string>{"default"};
  bool for_cuda = false;
  Metadata metadata;
  // Called on the writing thread with the rows and bytes written so far, and once at the end.
  std::function<void(uint64_t rows, uint64_t bytes)> progress;
};

// The same rows give the same bytes, however they are batched and on however many threads. Once a
// call has thrown, it can only be destroyed.
class Writer {
 public:
  // Borrows `context`, `output` and `stop`.
  Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
         const StopToken& stop);
  ~Writer();

  // `batch` is of the schema's type.
  void Add(Array batch);
  // It does not commit the output.
  void Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::vortex
