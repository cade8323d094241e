// The offsets of texts and lists, which are of 4 or 8 bytes.
#pragma once

#include "array/array.h"

namespace wimble {

// Calls `visit(T{})` with the unsigned type of an offset.
template <class Visit>
decltype(auto) VisitOffset(size_t width, const Visit& visit) {
  return width == sizeof(uint32_t) ? visit(uint32_t{}) : visit(uint64_t{});
}

// Throws CapacityError if `end` is too large for an offset or a run end of `width` bytes.
void CheckOffsetFits(uint64_t end, size_t width);

// The offsets of a kText or kList array less the first, at `width` bytes. Shared if they are so.
Buffer RebasedOffsets(const Array& array, size_t width, Memory& memory);

}  // namespace wimble
