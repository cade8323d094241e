#pragma once

#include <string>
#include <string_view>

namespace wimble {

// Finds, among the names shown to it, the one that a mistyped name most likely meant.
class Suggestion {
 public:
  explicit Suggestion(std::string_view typed);

  void Consider(std::string_view name);

  // "; did you mean 'name'?", or empty if none is near.
  std::string ToString() const;

 private:
  std::string typed_;
  std::string best_;
  size_t best_distance_;
};

}  // namespace wimble
