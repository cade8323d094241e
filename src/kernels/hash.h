#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/dispatch.h"

namespace wimble {

struct HashKernels {
  // XXH3, 64 bits.
  uint64_t (*xxh3)(const void* bytes, size_t size, uint64_t seed);
};

}  // namespace wimble
