#include "io/url_escapes.h"

#include <cctype>
#include <charconv>
#include <cstdint>

#include "base/format.h"

namespace wimble {

std::string EncodeUrlPart(std::string_view text, std::string_view kept) {
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    const bool plain = (byte < 0x80 && std::isalnum(byte) != 0) ||
                       std::string_view("-._~").find(letter) != std::string_view::npos ||
                       kept.find(letter) != std::string_view::npos;
    encoded += plain ? std::string(1, letter) : Format("%{:02X}", byte);
  }
  return encoded;
}

std::string DecodeUrlPart(std::string_view text) {
  std::string decoded;
  while (!text.empty()) {
    uint8_t byte = 0;
    const bool is_escape =
        text[0] == '%' && text.size() >= 3 &&
        std::from_chars(text.data() + 1, text.data() + 3, byte, 16).ptr == text.data() + 3;
    decoded += is_escape ? static_cast<char>(byte) : text[0];
    text.remove_prefix(is_escape ? 3 : 1);
  }
  return decoded;
}

}  // namespace wimble
