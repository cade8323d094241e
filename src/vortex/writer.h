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
#include "write/file_writer.h"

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

class Writer final : public FileWriter {
 public:
  // Borrows `context`, `output` and `stop`.
  Writer(Context& context, const Schema& schema, OutputFile& output, WriterOptions options,
         const StopToken& stop);
  ~Writer() override;

  void Add(Array batch) override;
  uint64_t Finish() override;

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::vortex
