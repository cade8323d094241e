#pragma once

#include "base/memory.h"
#include "io/store.h"

namespace wimble {

// The first and last bytes of a file, from which its format is told and its metadata found.
struct FileEnds {
  Buffer head;  // Up to 8 bytes.
  Buffer tail;  // Up to 64 KiB.
};

// Fetches both at once.
FileEnds ReadEnds(const InputFile& input, Memory& memory);

// Returns `tail`, the end of the file, extended back to `offset` if it starts after that.
Buffer ExtendTail(const InputFile& input, const Buffer& tail, uint64_t offset, Memory& memory);

}  // namespace wimble
