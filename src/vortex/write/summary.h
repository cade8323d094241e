// The statistics of a range of rows, from which zone maps and file statistics are made.
#pragma once

#include <string>
#include <vector>

#include "array/array.h"

namespace wimble::vortex {

inline constexpr uint64_t kZoneRows = 8192;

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

}  // namespace wimble::vortex
