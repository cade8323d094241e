// An encoding is a specialization of Parse for its ID, and a line in registry.cc.
#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "vortex/segment.h"

namespace wimble::vortex {

// A string literal as a template argument.
template <size_t kSize>
struct Id {
  consteval Id(const char (&literal)[kSize]) {  // NOLINT(google-explicit-constructor)
    std::copy_n(literal, kSize, text);
  }
  char text[kSize];
};

template <Id kId>
NodePtr Parse(ArrayParser& in);

using ParseFunction = NodePtr (*)(ArrayParser&);

// Null if the ID is unknown.
ParseFunction FindEncoding(std::string_view id);

// Sorted.
std::vector<std::string_view> EncodingIds();

}  // namespace wimble::vortex
