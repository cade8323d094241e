// Chooses a chunk's mode and delta encoding, by binning samples of the latents that each would
// give.
#pragma once

#include <optional>

#include "codecs/pco/metadata.h"

namespace wimble::pco {

struct Plan {
  Mode mode;
  Delta delta;
  double size_bits = 0;  // Predicted, for the bins and the coded latents.
};

// The best plan with consecutive deltas or none, for at least one number.
Plan ChoosePlan(NumberType type, const void* numbers, size_t count, Memory& memory);

// A plan with lookbacks, if on one stretch of the numbers it clearly beats `plan`.
std::optional<Plan> SuggestLookback(const Plan& plan, NumberType type, const void* numbers,
                                    size_t count, size_t page_values, Memory& memory);

}  // namespace wimble::pco
