#pragma once

#include <cstdint>

namespace wimble {

// What a decoder learnt of the text that it made.
struct DecodedText {
  uint64_t size;
  bool ascii;  // False if unknown.
};

}  // namespace wimble
