// Characters of UTF-8 text. Malformed bytes are safe, and pass through unchanged.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace wimble {

inline bool IsContinuationByte(char byte) { return (byte & 0xC0) == 0x80; }

uint64_t CountCharacters(std::string_view text);

// The position of the byte after the first `count` characters, or the size.
size_t SkipCharacters(std::string_view text, uint64_t count);

// These map one character to one, whatever its neighbours.
void AppendLower(std::string_view text, std::string& out);
void AppendUpper(std::string_view text, std::string& out);

// Whether the first character is a letter or a digit; a space.
bool StartsWithAlphanumeric(std::string_view text);
bool StartsWithSpace(std::string_view text);

// For keywords and names.
std::string AsciiLower(std::string_view text);
bool EqualsIgnoringAsciiCase(std::string_view a, std::string_view b);

}  // namespace wimble
