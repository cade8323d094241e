#include "expr/values/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "base/bytes.h"

namespace wimble {
namespace {

char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + ('a' - 'A')) : c; }
char UpperAscii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - ('a' - 'A')) : c; }

// Returns the size of the first character, or less than 1 if it is malformed.
ptrdiff_t Decode(std::string_view text, int32_t& code) {
  return utf8proc_iterate(AsBytes(text).data(), std::ssize(text), &code);
}

template <char (*kMapAscii)(char), int32_t (*kMap)(int32_t)>
void AppendMapped(std::string_view text, std::string& out) {
  if (std::all_of(text.begin(), text.end(), [](char c) { return (c & 0x80) == 0; })) {
    out += text;
    std::transform(out.end() - std::ssize(text), out.end(), out.end() - std::ssize(text),
                   kMapAscii);
    return;
  }
  while (!text.empty()) {
    int32_t code = 0;
    const ptrdiff_t size = Decode(text, code);
    if (size <= 1) {
      out += kMapAscii(text[0]);
    } else {
      std::array<uint8_t, 4> bytes{};
      out += AsText(Bytes(bytes).first(utf8proc_encode_char(kMap(code), bytes.data())));
    }
    text.remove_prefix(std::max<ptrdiff_t>(size, 1));
  }
}

}  // namespace

uint64_t CountCharacters(std::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsContinuationByte);
}

size_t SkipCharacters(std::string_view text, uint64_t count) {
  size_t position = 0;
  for (; count > 0 && position < text.size(); --count) {
    ++position;
    while (position < text.size() && IsContinuationByte(text[position])) ++position;
  }
  return position;
}

void AppendLower(std::string_view text, std::string& out) {
  AppendMapped<LowerAscii, utf8proc_tolower>(text, out);
}

void AppendUpper(std::string_view text, std::string& out) {
  AppendMapped<UpperAscii, utf8proc_toupper>(text, out);
}

bool StartsWithAlphanumeric(std::string_view text) {
  int32_t code = 0;
  if (Decode(text, code) < 1) return false;
  const auto category = utf8proc_category(code);
  return (category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_LO) ||
         (category >= UTF8PROC_CATEGORY_ND && category <= UTF8PROC_CATEGORY_NO);
}

bool StartsWithSpace(std::string_view text) {
  int32_t code = 0;
  if (Decode(text, code) < 1) return false;
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  return property.category == UTF8PROC_CATEGORY_ZS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

std::string AsciiLower(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), LowerAscii);
  return lower;
}

bool EqualsIgnoringAsciiCase(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return LowerAscii(x) == LowerAscii(y); });
}

}  // namespace wimble
