#include "expr/suggestion.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "base/format.h"
#include "expr/values/unicode.h"

namespace wimble {
namespace {

constexpr size_t kMaxCompared = 64;

std::string Comparable(std::string_view name) { return AsciiLower(name.substr(0, kMaxCompared)); }

// Counts insertions, deletions, substitutions and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::array<std::array<uint8_t, kMaxCompared + 1>, 3> rows{};
  std::iota(rows[0].begin(), rows[0].end(), 0);
  for (size_t i = 1; i <= a.size(); ++i) {
    auto& row = rows[i % 3];
    const auto& above = rows[(i + 2) % 3];
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min<int>(row[j], rows[(i + 1) % 3][j - 2] + 1);
      }
    }
  }
  return rows[a.size() % 3][b.size()];
}

}  // namespace

Suggestion::Suggestion(std::string_view typed)
    : typed_(Comparable(typed)), best_distance_(typed_.size() / 3 + 2) {}

void Suggestion::Consider(std::string_view name) {
  const size_t distance = EditDistance(typed_, Comparable(name));
  if (distance >= best_distance_) return;
  best_distance_ = distance;
  best_ = name;
}

std::string Suggestion::ToString() const {
  return best_.empty() ? "" : Format("; did you mean '{}'?", best_);
}

}  // namespace wimble
