// Statistics of a column's zones, and what they prove about a predicate.
#pragma once

#include <optional>

#include "array/predicate.h"

namespace wimble {

// Zone i covers `zone_rows` rows from i x zone_rows, or as many of them as the column has.
// Each array has a row a zone. A missing array or a null entry means unknown.
struct Zones {
  uint64_t row_count = 0;
  uint64_t zone_rows = 1;
  // Bounds on the values other than nulls and NaNs, stored as the column's are. They need not be
  // attained, and a zero may have either sign.
  std::optional<Array> min;
  std::optional<Array> max;
  std::optional<Array> null_count;  // Of uint64.
  std::optional<Array> nan_count;

  uint64_t count() const { return CeilDiv(row_count, zone_rows); }
  uint64_t size_bytes() const;
};

// A bit a zone.
struct ZoneVerdicts {
  Bitmap some;  // Clear if no row of the zone can match.
  Bitmap all;   // Set if every row must.
};

ZoneVerdicts Judge(const Predicate& predicate, const Zones& zones, Memory& memory);

}  // namespace wimble
