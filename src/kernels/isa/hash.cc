#include "kernels/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace wimble {
namespace {

uint64_t Xxh3(const void* bytes, size_t size, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes, size, seed);
}

}  // namespace

template <>
const HashKernels& KernelsFor<HashKernels, WIMBLE_ISA>() {
  static constexpr HashKernels kTable{.xxh3 = Xxh3};
  return kTable;
}

}  // namespace wimble
