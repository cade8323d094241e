#pragma once

#include <cstdint>

namespace wimble {

// Arrow's view of a string. A short string lies in the twelve bytes after `size`, padded with
// zeros.
struct StringView {
  static constexpr uint32_t kMaxInline = 12;

  uint32_t size = 0;
  uint32_t prefix = 0;  // The first four bytes.
  uint32_t buffer = 0;
  uint32_t offset = 0;

  bool is_inline() const { return size <= kMaxInline; }
  char* inline_text() { return reinterpret_cast<char*>(this) + sizeof size; }
  const char* inline_text() const { return reinterpret_cast<const char*>(this) + sizeof size; }
};

}  // namespace wimble
