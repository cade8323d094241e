#include "codecs/pco/binning.h"

#include <array>
#include <limits>

#include "codecs/pco/bit_stream.h"
#include "codecs/pco/histogram.h"
#include "codecs/pco/sampling.h"

namespace wimble::pco {
namespace {

// The decoder's table for this many states fits easily in the first-level cache.
constexpr unsigned kUsualAnsLog = 10;
constexpr unsigned kLargeAnsLog = 12;

// Good to 1e-5. Unlike std::log2 it vectorizes, and gives the same bits everywhere.
[[gnu::always_inline]] inline float Log2(float value) {
  constexpr int32_t kHalfRootTwo = 0x3F3504F3;
  const int32_t bits = std::bit_cast<int32_t>(value);
  const int32_t exponent = (bits - kHalfRootTwo) >> 23;
  const auto mantissa = std::bit_cast<float>(bits - (exponent << 23));
  const float z = (mantissa - 1) / (mantissa + 1);
  return static_cast<float>(exponent) +
         z * (2.8853901F + z * z * (0.9617967F + z * z * 0.5770780F));
}

uint8_t OffsetBits(uint64_t min, uint64_t max) {
  return static_cast<uint8_t>(std::bit_width(max - min));
}

struct Merging {
  Vec<uint32_t> last_bin_starts;  // For each prefix of the cells, where its last bin begins.
  float size_bits;
};

// Finds the cheapest way to merge neighbouring cells, none empty, by dynamic programming.
Merging MergeCells(std::span<const Cell> cells, float bin_bits, Memory& memory) {
  const size_t size = cells.size();
  Vec<float> storage(memory, 4 * (size + 1), 0);
  float* __restrict counts_before = storage.data();
  float* __restrict best = counts_before + size + 1;  // For each prefix.
  float* __restrict widths = best + size + 1;   // For each start of the last bin: its offsets,
  float* __restrict costs = widths + size + 1;  // and the cost of the whole prefix.
  for (size_t i = 0; i < size; ++i) {
    counts_before[i + 1] = counts_before[i] + static_cast<float>(cells[i].count);
  }
  const float total_log = Log2(counts_before[size]);

  Vec<uint32_t> starts(memory, size + 1);
  size_t first = 0;                      // The earliest start still worth trying.
  std::array<size_t, 64> narrow_from{};  // For each width, the earliest start that fits it.
  for (size_t end = 1; end <= size; ++end) {
    const uint64_t max = cells[end - 1].max;
    const unsigned narrowest = OffsetBits(cells[end - 1].min, max);
    const unsigned widest = OffsetBits(cells[first].min, max);
    widths[end - 1] = static_cast<float>(narrowest);
    for (unsigned width = std::max(narrowest, 1U) - 1; width < widest; ++width) {
      size_t start = std::max(narrow_from[width], first);
      for (; start < end && (max - cells[start].min) >> width != 0; ++start) {
        widths[start] = std::max(widths[start], static_cast<float>(width + 1));
      }
      narrow_from[width] = start;
    }

    // Positive floats order as their bits do, and only the integer minimum vectorizes.
    const float count_to_end = counts_before[end];
    int32_t least = std::numeric_limits<int32_t>::max();
    for (size_t start = first; start < end; ++start) {
      const float count = count_to_end - counts_before[start];
      costs[start] = best[start] + bin_bits + count * (total_log - Log2(count) + widths[start]);
      least = std::min(least, std::bit_cast<int32_t>(costs[start]));
    }
    size_t start = end - 1;
    while (std::bit_cast<int32_t>(costs[start]) != least) --start;
    best[end] = costs[start];
    starts[end] = static_cast<uint32_t>(start);

    // A bin that already wastes two bits a latent does not recover by growing.
    while (costs[first] > best[end] + bin_bits + 2 * (count_to_end - counts_before[first])) ++first;
  }
  return {std::move(starts), best[size]};
}

// Shares 2^ans_log states among the bins. Returns the bits that coding the bins then takes.
double AssignWeights(std::span<const uint32_t> counts, size_t total, Binning& binning) {
  Vec<Bin>& bins = binning.bins;
  const uint64_t states = uint64_t{1} << binning.ans_log;
  uint64_t assigned = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    const uint64_t nearest = (counts[i] * states + total / 2) / total;
    bins[i].weight = static_cast<uint32_t>(std::max<uint64_t>(nearest, 1));
    assigned += bins[i].weight;
  }
  // Going from weight w to w + 1 saves bits in proportion to count / (w + 1/2).
  while (assigned != states) {
    const int change = assigned < states ? 1 : -1;
    size_t chosen = 0;
    float best_saving = std::numeric_limits<float>::lowest();
    for (size_t i = 0; i < bins.size(); ++i) {
      if (change < 0 && bins[i].weight == 1) continue;
      const float saving = static_cast<float>(change * static_cast<int>(counts[i])) /
                           static_cast<float>(2 * static_cast<int>(bins[i].weight) + change);
      if (saving > best_saving) {
        best_saving = saving;
        chosen = i;
      }
    }
    bins[chosen].weight += static_cast<uint32_t>(change);
    assigned += static_cast<uint64_t>(change);
  }
  double size_bits = 0;
  for (size_t i = 0; i < bins.size(); ++i) {
    const double weight_log = Log2(static_cast<float>(bins[i].weight));
    size_bits += counts[i] * (binning.ans_log - weight_log) + binning.ans_log;
  }
  return size_bits;
}

// Chooses the number of states and the weights. Returns the size, given that of all the rest.
double ChooseWeights(std::span<const uint32_t> counts, size_t total, double other_bits,
                     Binning& binning) {
  if (counts.size() == 1) return other_bits;
  const auto least_log = static_cast<unsigned>(std::bit_width(counts.size() - 1));
  const auto total_log = static_cast<unsigned>(std::bit_width(total / 4));
  binning.ans_log = std::max(least_log, std::min(total_log, kUsualAnsLog));
  const double usual_bits = other_bits + AssignWeights(counts, total, binning);
  if (binning.ans_log != kUsualAnsLog) return usual_bits;

  // Rare bins take more than their share of a small table. A large one is slower to decode.
  Binning large{binning.latent_bits, kLargeAnsLog, Vec<Bin>(binning.bins.memory())};
  large.bins.Append(binning.bins);
  const double large_bits = other_bits + AssignWeights(counts, total, large);
  if (large_bits > 0.98 * usual_bits) return usual_bits;
  binning = std::move(large);
  return large_bits;
}

bool IsConstant(std::span<const uint64_t> latents) {
  return latents.empty() ||
         std::memcmp(latents.data(), latents.data() + 1, latents.size_bytes() - 8) == 0;
}

}  // namespace

BinnedLatents BinLatents(std::span<const uint64_t> latents, unsigned latent_bits, Memory& memory) {
  Binning binning{latent_bits, 0, Vec<Bin>(memory)};
  Vec<uint16_t> indices(memory);
  if (IsConstant(latents)) {
    // With no latents any bin will do, but readers refuse one that holds a lookback of 0.
    binning.bins.Push({latents.empty() ? 1 : latents[0], 1, 0});
    return {std::move(binning), std::move(indices), 1.0 * BinBoundsBits(latent_bits)};
  }

  indices.Resize(latents.size());
  const Vec<Cell> all_cells = CountCells(latents, indices.data(), memory);
  Vec<Cell> cells(memory);
  cells.Reserve(all_cells.size());
  for (const Cell& cell : all_cells) {
    if (cell.count != 0) cells.Push(cell);
  }
  const auto bin_bits = static_cast<float>(BinBoundsBits(latent_bits) + kUsualAnsLog);
  const Vec<uint32_t> starts = MergeCells(cells, bin_bits, memory).last_bin_starts;
  for (size_t end = cells.size(); end != 0; end = starts[end]) {
    const uint64_t lower = cells[starts[end]].min;
    binning.bins.Push({lower, 1, OffsetBits(lower, cells[end - 1].max)});
  }
  std::reverse(binning.bins.begin(), binning.bins.end());

  Vec<uint32_t> counts(memory, binning.bins.size(), 0);
  Vec<uint16_t> cell_bins(memory, all_cells.size());
  auto other_bits = static_cast<double>(counts.size() * BinBoundsBits(latent_bits));
  for (size_t i = 0, bin = 0; i < all_cells.size(); ++i) {
    const Cell& cell = all_cells[i];
    if (cell.count == 0) continue;
    if (bin + 1 < counts.size() && cell.min == binning.bins[bin + 1].lower) ++bin;
    cell_bins[i] = static_cast<uint16_t>(bin);
    counts[bin] += cell.count;
    other_bits += 1.0 * cell.count * binning.bins[bin].offset_bits;
  }
#pragma GCC unroll 4
  for (uint16_t& index : indices) index = cell_bins[index];

  const double size_bits = ChooseWeights(counts, latents.size(), other_bits, binning);
  return {std::move(binning), std::move(indices), size_bits};
}

double EstimateBinnedBits(std::span<uint64_t> sample, size_t count, unsigned latent_bits,
                          Memory& memory) {
  if (IsConstant(sample)) return BinBoundsBits(latent_bits);
  SortSample(sample);
  const Vec<Cell> cells = SampleCells(sample, {.quantiles = 32, .min_repeats = 3}, memory);
  // Bins fitted to a sample flatter it, so each is charged a few bits however large the chunk.
  constexpr double kOverfitBits = 3;
  const double scale = static_cast<double>(count) / static_cast<double>(sample.size());
  const double bin_bits = (BinBoundsBits(latent_bits) + kUsualAnsLog) / scale + kOverfitBits;
  return scale * MergeCells(cells, static_cast<float>(bin_bits), memory).size_bits;
}

}  // namespace wimble::pco
