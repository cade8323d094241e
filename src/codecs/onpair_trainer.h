// Chooses the tokens of an OnPair dictionary.
#pragma once

#include <cstdint>
#include <vector>

#include "codecs/onpair_matcher.h"
#include "codecs/strings.h"

namespace wimble {

struct TrainedTokens {
  std::vector<OnPairToken> tokens;  // Sorted and unique, with every single byte.
  double codes_per_byte;
};

// The arguments are those of OnPairEncoder::Train.
TrainedTokens TrainOnPair(JoinedStrings strings, uint64_t total_bytes, Memory& memory);

}  // namespace wimble
