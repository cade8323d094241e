// Chooses the symbols of an FSST table.
#pragma once

#include <vector>

#include "codecs/fsst_matcher.h"
#include "codecs/strings.h"

namespace wimble {

struct TrainedSymbols {
  std::vector<FsstSymbol> symbols;  // Ordered by size as 2, 3, ... 8, 1. No two share a slot.
  double codes_per_byte;
};

TrainedSymbols TrainFsst(JoinedStrings strings, Memory& memory);

}  // namespace wimble
