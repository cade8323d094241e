#include "codecs/pco/histogram.h"

#include <array>

#include "codecs/pco/sampling.h"

namespace wimble::pco {
namespace {

constexpr uint64_t kMaxLatent = ~uint64_t{0};
constexpr size_t kMinSample = 1024;
constexpr size_t kMaxSample = 4096;

// Whether the step up to sorted[i] dwarfs the spacing on one side of it. A cell across such a gap
// would need far wider offsets than its two halves.
bool IsGap(std::span<const uint64_t> sorted, size_t i) {
  constexpr size_t kNeighbours = 4;
  const uint64_t step = (sorted[i] - sorted[i - 1]) / 8;
  return (i > kNeighbours && step > sorted[i - 1] - sorted[i - 1 - kNeighbours]) ||
         (i + kNeighbours < sorted.size() && step > sorted[i + kNeighbours] - sorted[i]);
}

// Returns the least latent of each cell, from 0 up, so that any latent has a cell.
Vec<uint64_t> CellStarts(const Vec<Cell>& sampled) {
  Vec<uint64_t> starts(sampled.memory(), 1, 0);
  const auto add = [&](uint64_t start) {
    if (start > starts.back()) starts.Push(start);
  };
  // Beyond the sample cells grow geometrically, which keeps mild outliers from wild ones.
  constexpr int kGrowthLog = 3;
  const uint64_t min = sampled[0].min;
  const uint64_t max = sampled.back().max;
  const uint64_t least_distance = (max - min) >> kGrowthLog;
  for (uint64_t distance = uint64_t{1} << 63; distance > least_distance; distance >>= kGrowthLog) {
    if (distance < min) add(min - distance);
  }
  add(min);
  for (size_t i = 1; i < sampled.size(); ++i) {
    const Cell& low = sampled[i - 1];
    const Cell& high = sampled[i];
    const bool low_is_point = low.min == low.max && low.count > 1;
    const bool high_is_point = high.min == high.max && high.count > 1;
    if (low_is_point) add(low.max + 1);
    if (!low_is_point && !high_is_point) add(high.min - (high.min - low.max) / 2);
    if (high_is_point) add(high.min);
  }
  add(max + 1);
  for (uint64_t distance = 1; distance != 0; distance <<= kGrowthLog) {
    if (distance > least_distance && distance < kMaxLatent - max) add(max + 1 + distance);
  }
  return starts;
}

// Finds latents' cells. A table of equal slots covers the bulk of the sample; only latents outside
// it, or in a slot that two cells share, need a search.
class CellFinder {
 public:
  static constexpr size_t kBlock = 512;

  CellFinder(Vec<uint64_t> starts, std::span<const uint64_t> sorted, size_t latent_count)
      : starts_(std::move(starts)), cell_count_(starts_.size()), slots_(starts_.memory()) {
    const size_t slot_count = std::clamp<size_t>(std::bit_floor(latent_count), 256, 16384);
    const size_t tail = sorted.size() / 32;
    const uint64_t low = sorted[tail];
    const uint64_t span = sorted[sorted.size() - 1 - tail] - low;
    shift_ = static_cast<unsigned>(std::bit_width(span / slot_count));
    const uint64_t margin = (slot_count - 1 - (span >> shift_)) / 2 << shift_;
    base_ = low - std::min(low, margin);
    FillSlots(std::min(slot_count - 1, (kMaxLatent - base_) >> shift_) + 1);
    // The search halves a power of two.
    while (!std::has_single_bit(starts_.size())) starts_.Push(kMaxLatent);
  }

  size_t cell_count() const { return cell_count_; }

  // For at most kBlock latents.
  [[gnu::noinline]] void Find(std::span<const uint64_t> latents, uint16_t* __restrict cells) const {
    const uint16_t* slots = slots_.data();
    const size_t outside = slots_.size() - 1;
#pragma GCC unroll 4
    for (size_t i = 0; i < latents.size(); ++i) {
      cells[i] = slots[std::min((latents[i] - base_) >> shift_, outside)];
    }

    std::array<uint16_t, kBlock + kLanes> misses;
    size_t miss_count = 0;
    for (size_t start = 0; start < latents.size(); start += 64) {
      const std::span group(cells + start, std::min<size_t>(latents.size() - start, 64));
      for (uint64_t mask = MissMask(group); mask != 0; mask &= mask - 1) {
        misses[miss_count++] = static_cast<uint16_t>(start + std::countr_zero(mask));
      }
    }
    std::fill_n(misses.data() + miss_count, kLanes, 0);
    for (size_t i = 0; i < miss_count; i += kLanes) Search(latents.data(), &misses[i], cells);
  }

 private:
  static constexpr uint16_t kMiss = 0x8000;
  static constexpr size_t kLanes = 8;  // Searches run side by side, to hide their latency.

  // A bit for each of up to 64 cells.
  static uint64_t MissMask(std::span<const uint16_t> cells) {
    uint64_t mask = 0;
    size_t i = 0;
#pragma GCC unroll 4
    for (; i + 4 <= cells.size(); i += 4) {
      // The product gathers the top bits of four cells.
      mask |= (LoadAt<uint64_t>(&cells[i]) & 0x8000800080008000) * 0x200040008001 >> 60 << i;
    }
    for (; i < cells.size(); ++i) mask |= uint64_t{cells[i] == kMiss} << i;
    return mask;
  }

  // Leaves a last, extra slot for the latents outside the others.
  void FillSlots(size_t slot_count) {
    slots_ = Vec<uint16_t>(slots_.memory(), slot_count + 1, kMiss);
    const uint64_t slot_mask = (uint64_t{1} << shift_) - 1;
    const auto slot_of = [&](uint64_t latent, bool round_up) {
      const uint64_t offset = latent - std::min(latent, base_);
      const bool partial = round_up && (offset & slot_mask) != 0;
      return std::min<size_t>((offset >> shift_) + (partial ? 1 : 0), slot_count);
    };
    for (size_t cell = 0; cell + 1 < cell_count_; ++cell) {
      const size_t first = slot_of(starts_[cell], true);
      const size_t end = std::max(first, slot_of(starts_[cell + 1], false));
      std::fill(slots_.data() + first, slots_.data() + end, static_cast<uint16_t>(cell));
    }
  }

  void Search(const uint64_t* latents, const uint16_t* indices, uint16_t* cells) const {
    const uint64_t* starts = starts_.data();
    std::array<uint64_t, kLanes> sought;
    std::array<size_t, kLanes> found{};
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) sought[lane] = latents[indices[lane]];
    for (size_t step = starts_.size() / 2; step != 0; step /= 2) {
#pragma GCC unroll 8
      for (size_t lane = 0; lane < kLanes; ++lane) {
        const size_t probe = found[lane] + step;
        found[lane] = starts[probe] <= sought[lane] ? probe : found[lane];
      }
    }
#pragma GCC unroll 8
    for (size_t lane = 0; lane < kLanes; ++lane) {
      cells[indices[lane]] = static_cast<uint16_t>(std::min(found[lane], cell_count_ - 1));
    }
  }

  Vec<uint64_t> starts_;
  size_t cell_count_;
  Vec<uint16_t> slots_;
  uint64_t base_ = 0;
  unsigned shift_ = 0;
};

// A cell being counted. Runs of one cell would wait on a single counter, so four take turns.
struct Tally {
  void Add(uint64_t latent, size_t turn) {
    ++counts[turn];
    if (latent - min > span) [[unlikely]] {
      const bool first = counts[0] + counts[1] + counts[2] + counts[3] == 1;
      const uint64_t max = first ? latent : std::max(min + span, latent);
      min = first ? latent : std::min(min, latent);
      span = max - min;
    }
  }

  uint64_t min = 0;
  uint64_t span = 0;
  std::array<uint32_t, 4> counts{};
};

}  // namespace

Vec<Cell> SampleCells(std::span<const uint64_t> sorted, Resolution resolution, Memory& memory) {
  const size_t full = CeilDiv(sorted.size(), resolution.quantiles);
  Vec<Cell> cells(memory);
  cells.Reserve(2 * resolution.quantiles);
  size_t room = 0;  // In the last cell.
  for (size_t i = 0, end = 0; i < sorted.size(); i = end) {
    while (end < sorted.size() && sorted[end] == sorted[i]) ++end;
    const size_t repeats = end - i;
    const bool is_point = repeats >= resolution.min_repeats;
    if (room == 0 || is_point || IsGap(sorted, i)) {
      cells.Push({sorted[i], sorted[i], 0});
      // Density changes fastest in the tails, so cells there hold less.
      room = is_point ? 0 : std::min(full, std::min(i, (sorted.size() - i) / 2));
    }
    cells.back().max = sorted[i];
    cells.back().count += static_cast<uint32_t>(repeats);
    room -= std::min(room, repeats);
  }
  return cells;
}

Vec<Cell> CountCells(std::span<const uint64_t> latents, uint16_t* cell_indices, Memory& memory) {
  const size_t count = latents.size();
  Vec<uint64_t> sample(memory, std::min(count, std::clamp(count / 32, kMinSample, kMaxSample)));
  const SamplePositions positions(count, sample.size());
  for (size_t i = 0; i < sample.size(); ++i) sample[i] = latents[positions[i]];
  SortSample(sample);

  // Choosing bins takes time quadratic in the cells, which few latents would not repay.
  const Resolution resolution{.quantiles = std::clamp<size_t>(count / 256, 32, 256),
                              .min_repeats = std::max<size_t>(2, sample.size() / 1024)};
  const CellFinder finder(CellStarts(SampleCells(sample, resolution, memory)), sample, count);
  Vec<Tally> tallies(memory, finder.cell_count(), Tally{});
  for (size_t start = 0; start < count; start += CellFinder::kBlock) {
    const auto block = latents.subspan(start, std::min(count - start, CellFinder::kBlock));
    uint16_t* indices = cell_indices + start;
    finder.Find(block, indices);
    Tally* tally = tallies.data();
    size_t i = 0;
    for (; i + 4 <= block.size(); i += 4) {
#pragma GCC unroll 4
      for (size_t turn = 0; turn < 4; ++turn) tally[indices[i + turn]].Add(block[i + turn], turn);
    }
    for (; i < block.size(); ++i) tally[indices[i]].Add(block[i], 0);
  }

  Vec<Cell> cells(memory, tallies.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    const auto& [min, span, counts] = tallies[i];
    cells[i] = {min, min + span, counts[0] + counts[1] + counts[2] + counts[3]};
  }
  return cells;
}

}  // namespace wimble::pco
