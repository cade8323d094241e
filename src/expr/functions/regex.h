#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace re2 {
class RE2;
}

namespace wimble {

// A regular expression in RE2's syntax, which matches in linear time. Callable from any thread.
class Regex {
 public:
  // `flags` are any of i, m, s and U. Unless `utf8`, a character is a byte.
  // Throws InvalidArgumentError.
  Regex(std::string_view pattern, std::string_view flags, bool utf8);

  // A pattern that matches only `text`.
  static std::string Quote(std::string_view text);

  bool Search(std::string_view text) const;
  // Gives the groups that took part in the first match, or the match itself if the pattern has
  // no groups.
  bool Search(std::string_view text, std::vector<std::string_view>& groups) const;

 private:
  std::shared_ptr<const re2::RE2> compiled_;
};

}  // namespace wimble
