#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace wimble {

// A tree of layouts and encodings, for people to look at.
struct Outline {
  std::string_view id;
  std::string role;  // What it is to its parent.
  uint64_t count = 0;
  uint64_t own_bytes = 0;
  std::vector<Outline> children;

  uint64_t TotalBytes() const {
    uint64_t total = own_bytes;
    for (const Outline& child : children) total += child.TotalBytes();
    return total;
  }
};

}  // namespace wimble
