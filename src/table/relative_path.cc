#include "table/relative_path.h"

#include <string>

#include "io/url_escapes.h"

namespace wimble::table {

bool StaysBeneath(std::string_view path) {
  if (path.starts_with('/') || path.find('\0') != std::string_view::npos) return false;
  // What ends a part for some file system, URL parser or server.
  constexpr std::string_view kPartEnds = "/\\?#;";
  std::string part;
  for (const char letter : DecodeUrlPart(path)) {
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
