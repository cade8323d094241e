#include "kernels/hash.h"

#define XXH_INLINE_ALL
#define XXH_VECTOR 0  // The scalar code.
#include <xxhash.h>

#include "kernels/isa_test.h"

namespace wimble {
namespace {

using HashTest = IsaTest<HashKernels>;
WIMBLE_FOR_EACH_ISA(HashTest);

TEST_P(HashTest, MatchesScalarXxh3) {
  EXPECT_EQ(kernels().xxh3("", 0, 0), 0x2D06800538D394C2);
  for (const size_t size : {1, 4, 9, 17, 129, 240, 241, 1024, 1025, 70'001}) {
    const std::vector<uint8_t> bytes = RandomBytes(size);
    for (const uint64_t seed : {uint64_t{0}, random_()}) {
      EXPECT_EQ(kernels().xxh3(bytes.data(), size, seed),
                XXH3_64bits_withSeed(bytes.data(), size, seed));
    }
  }
}

}  // namespace
}  // namespace wimble
