// Writes a stream of batches as a Vortex file, in one parallel pass.
#pragma once

#include <functional>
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

// Reads `batches` only on this thread. The same rows give the same bytes, however they are batched
// and on however many threads. It does not commit `output`.
void Write(Context& context, BatchReader& batches, OutputFile& output, const WriterOptions& options,
           const StopToken& stop);

}  // namespace wimble::vortex
