// Stable sorting within the memory budget. What does not fit goes to temporary files.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "array/array.h"
#include "base/context.h"
#include "base/stop_token.h"

namespace wimble {

// Floats order as in SQL: the two zeros are equal, and NaN is above every number. Text orders by
// its bytes, a dictionary by its values, and a list or a struct by its first difference.
struct SortKey {
  size_t column = 0;
  bool ascending = true;
  bool nulls_first = false;  // Whatever the direction.
};

struct SortOptions {
  std::vector<SortKey> keys;
  std::optional<uint64_t> limit;  // Only so many of the first rows are wanted, or ever held.
  std::shared_ptr<const StopToken> stop;
};

// The rows of `input`, which is drained by the first call for a batch, on the calling thread.
std::unique_ptr<BatchReader> Sort(std::shared_ptr<Context> context,
                                  std::unique_ptr<BatchReader> input, SortOptions options);

}  // namespace wimble
