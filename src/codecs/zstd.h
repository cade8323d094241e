// Single zstd frames. Working memory comes from the budget.
#pragma once

#include <cstdint>
#include <span>

#include "base/buffer.h"
#include "base/bytes.h"
#include "base/memory.h"

namespace wimble {

// Returns one ordinary frame, which records the size of its content.
Buffer ZstdCompress(Bytes input, int level, Memory& memory);

// Throws CorruptError if `frame` cannot decompress to `claimed_size` bytes. It reads only the
// frame's headers: call it before allocating a size that a file declares.
void CheckZstdSize(Bytes frame, uint64_t claimed_size);

// Fills `out` exactly, or throws CorruptError. `dictionary` may be empty.
void ZstdDecompress(Bytes frame, std::span<uint8_t> out, Bytes dictionary);

// For a frame whose size nothing else records.
Buffer ZstdDecompressAll(Bytes frame, Memory& memory);

}  // namespace wimble
