#pragma once

#include <string_view>

#include "array/builder.h"

namespace wimble {

// Strings and binaries, with offsets or with views. It does not check UTF-8.
class TextBuilder : public Builder {
 public:
  virtual void AppendString(std::string_view value) = 0;

  // Appends a string for each pair of neighbouring offsets, which run from 0 to text.size(), at
  // most 2^31 - 1. `text` must be padded. It is adopted rather than copied where that pays.
  virtual void AppendJoined(Buffer text, std::span<const uint32_t> offsets) = 0;

 protected:
  using Builder::Builder;
};

std::unique_ptr<TextBuilder> MakeOffsetTextBuilder(TypePtr type, Memory& memory);
std::unique_ptr<TextBuilder> MakeViewTextBuilder(TypePtr type, Memory& memory);

}  // namespace wimble
