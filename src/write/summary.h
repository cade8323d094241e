// The statistics of a range of rows, from which zone maps and file statistics are made.
#pragma once

#include <string>
#include <vector>

#include "array/array.h"

namespace wimble {

inline constexpr uint64_t kZoneRows = 8192;
inline constexpr uint64_t kZoneBoundSize = 64;  // Of text, in bytes.

// Whether values of the type have a least and a greatest.
inline bool HasBounds(const Type& type) {
  return type.id == TypeId::kBool || type.is_text() || type.number();
}

struct Summary {
  // Booleans and numbers, floats as FlipToTotalOrder gives them, use `number`. Text is cut one byte
  // past kZoneBoundSize, which shows that it was cut.
  struct Extreme {
    Int256 number;
    std::string text;

    auto operator<=>(const Extreme&) const = default;
  };

  uint64_t row_count = 0;
  uint64_t null_count = 0;
  uint64_t nan_count = 0;
  bool has_extremes = false;  // They leave out nulls and NaNs.
  Extreme min;
  Extreme max;

  void Merge(const Summary& other);
};

// A summary of each kZoneRows of a canonical array.
std::vector<Summary> SummarizeZones(const Array& array, Memory& memory);

}  // namespace wimble
