#include "table/relative_path.h"

#include <charconv>
#include <cstdint>
#include <string>

namespace wimble::table {

bool StaysBeneath(std::string_view path) {
  if (path.starts_with('/') || path.find('\0') != std::string_view::npos) return false;
  // What ends a part for some file system, URL parser or server.
  constexpr std::string_view kPartEnds = "/\\?#;";
  std::string part;
  for (size_t i = 0; i < path.size(); ++i) {
    char letter = path[i];
    if (uint8_t byte = 0; letter == '%' && i + 2 < path.size()) {
      const char* end = path.data() + i + 3;
      if (std::from_chars(end - 2, end, byte, 16).ptr == end) {
        letter = static_cast<char>(byte);
        i += 2;
      }
    }
    if (kPartEnds.find(letter) == std::string_view::npos) {
      part += letter;
    } else if (part == "..") {
      return false;
    } else {
      part.clear();
    }
  }
  return part != "..";
}

}  // namespace wimble::table
