// fmt's formatting, without the cost of compiling all of fmt into every file.
#pragma once

#include <fmt/core.h>

#include <string>

namespace wimble {

std::string FormatArguments(fmt::string_view pattern, fmt::format_args arguments);

template <class... Args>
std::string Format(fmt::format_string<Args...> pattern, Args&&... args) {
  return FormatArguments(pattern, fmt::make_format_args(args...));
}

}  // namespace wimble
