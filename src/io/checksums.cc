#include "io/checksums.h"

#include <algorithm>

#include "kernels/hash.h"

namespace wimble {

uint64_t Hash(Bytes bytes) { return Kernels<HashKernels>().xxh3(bytes.data(), bytes.size(), 0); }

std::vector<uint32_t> ChecksumBlocks(Bytes region) {
  std::vector<uint32_t> checksums(CountBlocks(region.size()));
  for (uint32_t& checksum : checksums) {
    const size_t size = std::min<size_t>(region.size(), kChecksumBlockSize);
    checksum = static_cast<uint32_t>(Hash(region.first(size)));
    region = region.subspan(size);
  }
  return checksums;
}

}  // namespace wimble
