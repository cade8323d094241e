// Chooses bins. A latent costs log2(1 / its bin's share) bits for the bin, plus the bin's offset
// width; each bin costs its place in the metadata.
#pragma once

#include <cstdint>
#include <span>

#include "codecs/pco/metadata.h"

namespace wimble::pco {

struct BinnedLatents {
  Binning binning;
  Vec<uint16_t> bin_indices;  // For each latent, unless all are equal.
  double size_bits;           // Of the bins and the coded latents, nearly.
};

// The latents have no bits beyond `latent_bits`. There is always at least one bin.
BinnedLatents BinLatents(std::span<const uint64_t> latents, unsigned latent_bits, Memory& memory);

// Predicts BinLatents' size_bits for `count` latents, from a sample of them, which it reorders.
double EstimateBinnedBits(std::span<uint64_t> sample, size_t count, unsigned latent_bits,
                          Memory& memory);

}  // namespace wimble::pco
