#include "array/utf8.h"

#include <algorithm>

#include "kernels/text.h"

namespace wimble {

bool IsUtf8(Bytes text) { return IsUtf8(text, {}); }

bool IsUtf8(Bytes text, std::span<const uint32_t> offsets) {
  const auto& kernels = Kernels<TextKernels>();
  if (kernels.is_ascii(text.data(), text.size())) return true;
  const auto splits_character = [&](uint32_t offset) {
    return offset < text.size() && (text[offset] & 0xC0) == 0x80;
  };
  return kernels.is_utf8(text.data(), text.size()) &&
         std::none_of(offsets.begin(), offsets.end(), splits_character);
}

}  // namespace wimble
