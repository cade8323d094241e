// Between numbers and latents. `order` maps a number to the unsigned integer of the same rank.
//   classic           order(x) = primary
//   integer multiple  order(x) = primary * base + secondary
//   float multiple    order(x) = order(whole(primary) * base) + secondary - middle
//   quantized         order(x) = primary << k, with the low k bits of x itself in secondary
//   dictionary        order(x) = dictionary[primary]
// `whole` numbers the floats that are integers, outwards from -0 and +0 at the middle.
#pragma once

#include <cstdint>

#include "codecs/pco/metadata.h"

namespace wimble::pco {

// The latents have no bits beyond the numbers' width. `secondary` is used only if the mode has one.
// Neither dictionaries nor multiples of 16-bit floats can be split.
void SplitNumbers(NumberType type, const Mode& mode, const void* numbers, size_t count,
                  uint64_t* primary, uint64_t* secondary);

// Throws CorruptError for an index past the dictionary.
void JoinLatents(NumberType type, const Mode& mode, const uint64_t* primary,
                 const uint64_t* secondary, size_t count, void* numbers);

// The mode for multiples of `base`, which is first rounded to `type`, a 32- or 64-bit float.
Mode FloatMultipleMode(NumberType type, double base);

}  // namespace wimble::pco
