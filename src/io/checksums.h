// Block checksums, for any format.
//
// A file's data lies in regions, such as Vortex segments. Each region is cut into blocks of 4 KiB
// from its own start, the last one short, so that damage to one never spoils another. The checksum
// table holds a u32 for each block of each region in turn: the low half of the block's XXH3-64.
// The table needs no checksum of its own, since damage to it can only make a block fail.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"

namespace wimble {

// What a point read must fetch and hash. It costs a thousandth of the file.
inline constexpr uint64_t kChecksumBlockSize = 4096;

struct Region {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint64_t first_block = 0;  // Its place in the checksum table.
};

constexpr uint64_t CountBlocks(uint64_t region_size) {
  return CeilDiv(region_size, kChecksumBlockSize);
}

uint64_t Hash(Bytes bytes);

// The checksum of each block of a region, or of a part of one that starts on a block.
std::vector<uint32_t> ChecksumBlocks(Bytes region);

}  // namespace wimble
