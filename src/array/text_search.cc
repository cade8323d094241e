#include "array/text_search.h"

#include <algorithm>

#include "kernels/text.h"

namespace wimble {
namespace {

size_t Find(std::string_view text, std::string_view needle) {
  return Kernels<TextKernels>().find(AsBytes(text).data(), text.size(), AsBytes(needle).data(),
                                     needle.size());
}

// Searches all the text at once, and then finds the row of each hit: most rows are too short to
// fill a vector.
template <class Offset>
void MarkJoined(const Array& array, std::string_view needle, uint64_t first_bit, Bitmap& out) {
  const Offset* offsets = array.values.As<Offset>();
  const std::string_view text(array.data[0].As<char>(), offsets[array.length]);
  uint64_t row = 0;
  for (uint64_t from = offsets[0]; from < text.size(); from = offsets[++row]) {
    const uint64_t hit = from + Find(text.substr(from), needle);
    if (hit == text.size()) return;
    while (offsets[row + 1] <= hit) ++row;
    // If the first hit in a row runs past its end, so would any later one.
    out.Set(first_bit + row, hit + needle.size() <= offsets[row + 1]);
  }
}

}  // namespace

void AppendContains(const Array& array, std::string_view needle, Bitmap& out) {
  const uint64_t first_bit = out.size();
  out.AppendSame(needle.empty(), array.length);
  if (needle.empty()) return;
  if (array.type->shape() == Shape::kText) {
    return array.type->width() == 4 ? MarkJoined<uint32_t>(array, needle, first_bit, out)
                                    : MarkJoined<uint64_t>(array, needle, first_bit, out);
  }
  VisitBytes(array, [&](const auto& at) {
    for (uint64_t row = 0; row < array.length; ++row) {
      const std::string_view value = at(row);
      if (Find(value, needle) != value.size()) out.Set(first_bit + row, true);
    }
  });
}

}  // namespace wimble
