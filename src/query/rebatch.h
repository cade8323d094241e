// Cuts a stream's rows into other batches.
#pragma once

#include <memory>
#include <optional>

#include "array/array.h"
#include "base/context.h"

namespace wimble {

struct Rebatching {
  Schema schema;        // The first of the input's columns; the others are dropped.
  uint64_t offset = 0;  // So many rows are dropped too.
  std::optional<uint64_t> most_rows;
  uint64_t least_rows = 1;  // In every batch but the last.
};

std::unique_ptr<BatchReader> Rebatch(std::shared_ptr<Context> context,
                                     std::unique_ptr<BatchReader> input, Rebatching shape);

}  // namespace wimble
