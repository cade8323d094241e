#include "array/flat_builders.h"

#include "kernels/values.h"

namespace wimble {

void FixedBuilder::AppendIntegers(NumberType type, const void* values, size_t count) {
  Kernels<ValueKernels>().resize(type, values, count, width_, Extend(count));
}

void FixedBuilder::AppendBlanks(uint64_t count) {
  uint8_t* first = Extend(count);
  std::memset(first, 0, count * width_);
}

void FixedBuilder::AppendValues(const Array& source, RowRange range) {
  CopyBytes(Extend(range.size()), source.values.data() + range.begin * width_,
            range.size() * width_);
}

void FixedBuilder::AppendPickedValues(const Array& source, std::span<const uint32_t> picks) {
  Kernels<ValueKernels>().pick(width_, source.values.data(), picks.data(), picks.size(),
                               Extend(picks.size()));
}

}  // namespace wimble
