// As much XML as S3's replies need.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace wimble::remote {

struct XmlElement {
  std::string name;
  std::string text;
  std::vector<XmlElement> children;

  // The text of the first child with the name, or nothing.
  std::string_view TextOf(std::string_view child) const;
};

// The root, or nothing if `text` is not whole and well-formed.
std::optional<XmlElement> ParseXml(std::string_view text);

std::string EscapeXml(std::string_view text);

}  // namespace wimble::remote
