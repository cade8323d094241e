// LIKE patterns: % is any text, _ is any one character, and an escape makes the next one literal.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "array/predicate.h"

namespace wimble {

class LikePattern {
 public:
  // `escape` is one character, or empty for none; at the pattern's end it stands for itself.
  // Unless `utf8`, a character is a byte.
  LikePattern(std::string_view pattern, std::string_view escape, bool utf8);

  // Takes at worst the product of the two sizes.
  bool Matches(std::string_view text) const;

  // The same test as a predicate, if it has such a form.
  std::optional<Predicate> ToPredicate() const;

  // What every match begins with.
  std::string_view prefix() const { return parts_[0][0].literal; }

 private:
  // Literal text, then some characters of any kind.
  struct Piece {
    std::string literal;
    size_t wildcards = 0;
  };
  using Part = std::vector<Piece>;  // What lies between two %. Never empty.

  // The position after a match of `part` at `position`, or npos.
  size_t MatchAt(const Part& part, std::string_view text, size_t position) const;
  // The position after its first match from `position` on, or npos.
  size_t Find(const Part& part, std::string_view text, size_t position) const;
  bool EndsWith(const Part& part, std::string_view text, size_t position) const;

  std::vector<Part> parts_;
  bool utf8_;
};

}  // namespace wimble
