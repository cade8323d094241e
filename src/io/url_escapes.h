#pragma once

#include <string>
#include <string_view>

namespace wimble {

// Escapes all but letters, digits, "-._~" and the characters of `kept`.
std::string EncodeUrlPart(std::string_view text, std::string_view kept = {});

// A percent sign that two hex digits do not follow stands for itself.
std::string DecodeUrlPart(std::string_view text);

}  // namespace wimble
