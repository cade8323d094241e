// A radix sort of row numbers by 64-bit words.
#pragma once

#include <cstdint>
#include <span>

#include "base/context.h"
#include "base/stop_token.h"

namespace wimble {

struct [[gnu::packed, gnu::aligned(4)]] RowWord {
  uint64_t word;
  uint32_t row;
};

// Stable, for fewer than 2^32 entries. It overwrites `spare`, which is as long as `entries`.
// A long sort polls `stop`, and uses up to `threads` threads.
void SortByWords(std::span<RowWord> entries, std::span<RowWord> spare, Context& context,
                 const StopToken& stop, size_t threads);

}  // namespace wimble
