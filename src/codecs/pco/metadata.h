// Pco turns numbers into *latents*, unsigned integers that are cheap to code, in three steps:
//   mode   splits each number into a primary latent, and perhaps a secondary one   (modes.h)
//   delta  replaces each latent by its difference from a prediction                (deltas.h)
//   bins   code each latent as a bin, by tANS, and an offset within it, in plain bits
//
// Chunk metadata, with widths in bits; W is the width of a number or latent:
//   4 mode    integer or float multiple: W base    quantized: 8 low bits
//             dictionary: 25 size, zeros to a whole byte, W for each entry
//   4 delta   consecutive: 3 order, 1 secondary too
//             lookback: 5 log2(window) - 1, 4 log2(state size), 1 secondary too
//             convolution: 5 shift, 64 bias, 5 order - 1, 32 for each weight
//             (before version 3: only 3 bits, the consecutive order or 0)
//   for each stream of latents (lookbacks, primary, secondary):
//     4 L = log2(tANS states), 15 bin count
//     for each bin: L weight - 1, W lower bound, log2(W) + 1 offset width
//
// A page:
//   for each stream: W for each latent of its delta state, L for each of 4 tANS states
//   zeros to a whole byte
//   for each batch of 256 numbers, for each stream: every latent's tANS bits, then every offset
// A stream with a delta state is shorter than the page by the size of that state.
//
// In memory every latent is a uint64_t. Sums wrap alike at any width, so the bits above a latent's
// own width are left to hold anything until it is binned or turned back into a number.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/vec.h"
#include "codecs/pco/pco.h"

namespace wimble::pco {

inline constexpr size_t kBatchSize = 256;
inline constexpr size_t kAnsLanes = 4;
inline constexpr unsigned kMaxAnsLog = 14;
inline constexpr unsigned kMaxConsecutiveOrder = 7;
// The width of lookbacks and of dictionary indices.
inline constexpr unsigned kIndexBits = 32;

constexpr unsigned MantissaBits(NumberType type) {
  return type.width == 2 ? 10 : type.width == 4 ? 23 : 52;
}
// The latent that stands for zero wherever latents are signed.
constexpr uint64_t Middle(unsigned latent_bits) { return uint64_t{1} << (latent_bits - 1); }
// The size of a bin in the metadata, apart from its weight.
constexpr unsigned BinBoundsBits(unsigned latent_bits) {
  return latent_bits + static_cast<unsigned>(std::bit_width(latent_bits));
}

struct Mode {
  enum class Kind : uint8_t { kClassic, kIntMultiple, kFloatMultiple, kQuantized, kDictionary };

  bool has_secondary() const { return kind != Kind::kClassic && kind != Kind::kDictionary; }

  Kind kind = Kind::kClassic;
  // The base of a multiple (a float's as its latent), or the count of low bits split off.
  uint64_t parameter = 0;
  Buffer dictionary;  // The entries' latents, as uint64_t.
};

struct Delta {
  enum class Kind : uint8_t { kNone, kConsecutive, kLookback, kConvolution };

  Kind kind = Kind::kNone;
  uint32_t state_size = 0;  // For consecutive deltas and convolutions, this is the order.
  bool covers_secondary = false;
  uint8_t window_log = 0;  // Lookback only.
  uint8_t shift = 0;       // This and the rest: convolution only.
  int64_t bias = 0;
  std::vector<int32_t> weights;
};

struct Bin {
  uint64_t lower;
  uint32_t weight;  // Its share of the tANS states.
  uint8_t offset_bits;
};

// How one stream of latents is coded. The weights sum to 2^ans_log, unless there are no bins.
struct Binning {
  unsigned latent_bits;
  unsigned ans_log;
  Vec<Bin> bins;
};

struct ChunkMetadata {
  Mode mode;
  Delta delta;
  std::optional<Binning> lookbacks;
  Binning primary;
  std::optional<Binning> secondary;
};

// Throws InvalidArgumentError unless the width is 2, 4 or 8.
void CheckNumberType(NumberType type);

// Checks every field, so that only a page's own bytes remain in doubt.
ChunkMetadata ParseMetadata(Bytes header, Bytes bytes, NumberType type, Memory& memory);

// Writes version 3, which has neither dictionaries nor convolutions.
Buffer WriteMetadata(const ChunkMetadata& metadata, Memory& memory);

}  // namespace wimble::pco
