#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace wimble {

// Nothing unless the whole of the text is a decimal number that T can hold.
template <class T>
std::optional<T> ParseWholeText(std::string_view text) {
  T value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

}  // namespace wimble
