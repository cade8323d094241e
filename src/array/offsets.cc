#include "array/offsets.h"

#include "array/builder.h"

namespace wimble {

void CheckOffsetFits(uint64_t end, size_t width) {
  if (end >> (8 * width - 1) != 0) {
    throw CapacityError("{} values do not fit one array with {}-bit positions", end, 8 * width);
  }
}

Buffer RebasedOffsets(const Array& array, size_t width, Memory& memory) {
  const uint64_t first = array.OffsetAt(0);
  if (first == 0 && width == array.type->width()) return array.values;
  CheckOffsetFits(array.OffsetAt(array.length) - first, width);
  const uint64_t count = array.length + 1;
  Buffer rebased = memory.Allocate(count * width);
  VisitOffset(array.type->width(), [&]<class From>(From) {
    VisitOffset(width, [&]<class To>(To) {
      const From* from = array.values.As<From>();
      To* to = rebased.Mutable<To>();
      for (uint64_t i = 0; i < count; ++i) to[i] = from[i] - first;
    });
  });
  return rebased;
}

}  // namespace wimble
