// ALP turns floats that began as decimals back into integers: 12.34 becomes 1234. For the floats
// that did not, ALP-RD splits off their leading bits, which take few distinct values.
// All of these take floats of 4 or 8 bytes.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/vec.h"

namespace wimble {

// A float is its integer x 10^factor x 10^-exponent.
struct AlpPlan {
  unsigned exponent = 0;
  unsigned factor = 0;
  double bits_per_value = 0;  // In the sample, bit-packed, exceptions included.
};

struct AlpIntegers {
  Buffer integers;           // Signed, and as wide as the floats.
  Vec<uint32_t> exceptions;  // The rows that have no integer. They repeat a neighbour's.
};

// `sample` holds the bits of at least one float.
AlpPlan PlanAlp(size_t width, std::span<const uint64_t> sample, Memory& memory);
AlpIntegers EncodeAlp(const AlpPlan& plan, size_t width, const void* values, size_t count,
                      Memory& memory);

// A float's bits are dictionary[code] << right_bit_width | right part.
struct AlpRdPlan {
  unsigned right_bit_width = 0;
  std::vector<uint16_t> dictionary;  // At most 8 entries.
  double bits_per_value = 0;
};

struct AlpRdParts {
  Vec<uint16_t> codes;
  Buffer right_parts;        // Unsigned, and as wide as the floats.
  Vec<uint32_t> exceptions;  // The rows whose left part is not in the dictionary.
  Vec<uint16_t> exception_parts;
};

AlpRdPlan PlanAlpRd(size_t width, std::span<const uint64_t> sample);
AlpRdParts EncodeAlpRd(const AlpRdPlan& plan, size_t width, const void* values, size_t count,
                       Memory& memory);

}  // namespace wimble
