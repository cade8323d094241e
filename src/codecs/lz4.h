// Raw LZ4 blocks, which do not record the size of their content.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"

namespace wimble {

// Throws LimitError for an input of about 2 GiB or more.
Buffer Lz4Compress(Bytes input, Memory& memory);

// Throws CorruptError if `block` cannot decompress to `claimed_size` bytes: call it before
// allocating a size that a file declares.
void CheckLz4Size(Bytes block, uint64_t claimed_size);

// Fills `out` exactly, or throws CorruptError.
void Lz4Decompress(Bytes block, std::span<uint8_t> out);

}  // namespace wimble
