// Summarizes latents as a few hundred *cells*, from which bins are then merged. A sorted sample
// decides where cells begin, so the latents themselves are never sorted.
#pragma once

#include <cstdint>
#include <span>

#include "base/vec.h"

namespace wimble::pco {

struct Cell {
  uint64_t min;
  uint64_t max;
  uint32_t count;
};

struct Resolution {
  size_t quantiles;    // Roughly how many cells to spread over a smooth distribution.
  size_t min_repeats;  // A value that the sample holds this often gets a cell to itself.
};

// The cells of a sorted sample, ascending. None is empty.
Vec<Cell> SampleCells(std::span<const uint64_t> sorted, Resolution resolution, Memory& memory);

// Cells, ascending, that hold all of `latents`, with exact counts and bounds. Some may be empty.
// Writes each latent's cell to `cell_indices`.
Vec<Cell> CountCells(std::span<const uint64_t> latents, uint16_t* cell_indices, Memory& memory);

}  // namespace wimble::pco
