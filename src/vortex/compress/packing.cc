// Schemes that store integers in fewer bits.

#include <algorithm>
#include <bit>

#include "kernels/bitpack.h"
#include "vortex/compress/scheme.h"

namespace wimble::vortex {
namespace {

constexpr double kPatchHandicap = 1.04;
constexpr double kMaxPatchShare = 0.25;

unsigned BitWidth(Int128 value) { return std::bit_width(static_cast<uint64_t>(value)); }

double PackedSize(size_t count, unsigned bit_width) {
  return CeilDiv(count, kBlockRows) * PackedBlockSize(bit_width) + kNodeSize;
}

struct Packing {
  unsigned bit_width;
  double size;
};

// Chooses the width for `count` values, none above `full_width` bits, of which `value_at(i)` gives
// each of `sample_size`. Those that need more become patches.
template <class ValueAt>
Packing PlanPacking(size_t count, unsigned full_width, size_t sample_size,
                    const ValueAt& value_at) {
  std::array<uint32_t, 65> counts{};
  for (size_t i = 0; i < sample_size; ++i) ++counts[std::bit_width(uint64_t{value_at(i)})];
  const double patch_size = (count <= 65536 ? 2 : 3) + CeilDiv(full_width, 8) + kPatchPrice;
  Packing best{full_width, PackedSize(count, full_width)};
  double best_cost = best.size;
  double wider = 0.5;  // Some are, even if the sample met none.
  for (unsigned width = full_width; width-- > 0;) {
    wider += counts[width + 1];
    const double share = wider / sample_size;
    if (share > kMaxPatchShare) break;
    const double size = PackedSize(count, width) + share * count * patch_size + 2 * kNodeSize;
    if (size * kPatchHandicap >= best_cost) continue;
    best = {width, size};
    best_cost = size * kPatchHandicap;
  }
  return best;
}

uint64_t MaskOf(NumberType number) { return ~uint64_t{0} >> (64 - number.bits()); }

// The bits that the values less `base` need. Negative ones need them all.
unsigned FullWidth(Values& values, Int128 base) {
  const auto [min, max] = values.range();
  return min < base ? values.number().bits() : BitWidth(max - base);
}

Packing PlanPacking(Values& values, Int128 base) {
  const std::vector<uint64_t>& keys = values.sample().keys;
  const uint64_t mask = MaskOf(values.number());
  return PlanPacking(values.count(), FullWidth(values, base), keys.size(),
                     [&](size_t i) { return (keys[i] - static_cast<uint64_t>(base)) & mask; });
}

Buffer PackBlocks(const Values& values, uint64_t base, unsigned bit_width) {
  const auto pack = Kernels<BitpackKernels>().pack;
  const size_t width = values.width();
  Buffer packed =
      values.memory().Allocate(CeilDiv(values.count(), kBlockRows) * PackedBlockSize(bit_width));
  uint8_t* out = packed.Mutable();
  size_t row = 0;
  for (; row + kBlockRows <= values.count(); row += kBlockRows, out += PackedBlockSize(bit_width)) {
    pack(width, bit_width, values.data() + row * width, base, out);
  }
  if (row == values.count()) return packed;
  VisitUnsigned(width, [&]<class T>(T) {
    std::array<T, kBlockRows> last;
    last.fill(static_cast<T>(base));
    std::copy_n(values.array().values.As<T>() + row, values.count() - row, last.begin());
    pack(width, bit_width, last.data(), base, out);
  });
  return packed;
}

std::optional<wire::Patches> FindPatches(const Values& values, uint64_t base, unsigned bit_width,
                                         const Cascade& cascade) {
  Bitmap outside = RowsOutside(values.width(), values.data(), values.count(), base,
                               (uint64_t{1} << bit_width) - 1, values.memory());
  // In a take or a filter, vortex-data would show a patched null as valid.
  if (const Validity valid = values.array().CopyValidity(values.memory())) outside.And(*valid);
  Vec<uint32_t> rows = outside.ToIndices();
  if (rows.empty()) return std::nullopt;
  Array wide{.type = values.array().type,
             .length = rows.size(),
             .values = values.memory().Allocate(rows.size() * values.width())};
  VisitUnsigned(values.width(), [&]<class T>(T) {
    const T* all = values.array().values.As<T>();
    for (size_t i = 0; i < rows.size(); ++i) wide.values.Mutable<T>()[i] = all[rows[i]] - base;
  });
  const Cascade shallow = cascade.Shallow();
  return wire::Patches{shallow.CompressIndices(std::move(rows)), shallow.Compress(std::move(wide))};
}

std::optional<Encoded> Pack(Values& values, Int128 base, unsigned bit_width,
                            const Cascade& cascade) {
  const unsigned full_width = FullWidth(values, base);
  std::optional<wire::Patches> patches;
  if (bit_width < full_width) {
    patches = FindPatches(values, base, bit_width, cascade);
    // The sample may have misled.
    if (patches && patches->indices.size_bytes() + patches->values.size_bytes() >
                       PackedSize(values.count(), full_width - bit_width)) {
      patches.reset();
      bit_width = full_width;
    }
  }
  if (bit_width == values.number().bits()) return std::nullopt;
  return wire::BitPacked(values.number(), values.count(), bit_width,
                         PackBlocks(values, base, bit_width), std::move(patches),
                         cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposeBitPacking(Values& values, const Cascade& cascade, double) {
  const Packing packing = PlanPacking(values, 0);
  return Proposal{packing.size, [&values, &cascade, packing](double) {
                    return Pack(values, 0, packing.bit_width, cascade);
                  }};
}

std::optional<Proposal> ProposeFrameOfReference(Values& values, const Cascade& cascade, double) {
  const IntegerExtremes range = values.range();
  if (range.min == 0 || range.max - range.min > values.number().max()) return std::nullopt;
  const Packing packing = PlanPacking(values, range.min);
  return Proposal{packing.size + kNodeSize,
                  [&values, &cascade, packing, base = range.min](double) -> std::optional<Encoded> {
                    auto packed = Pack(values, base, packing.bit_width, cascade);
                    if (!packed) return std::nullopt;
                    return wire::FrameOfReference(base, std::move(*packed));
                  }};
}

template <class T>
T ZigZag(T bits) {
  return static_cast<T>(bits << 1) ^ static_cast<T>(0 - (bits >> (8 * sizeof(T) - 1)));
}

Encoded EncodeZigZag(const Values& values, const Cascade& cascade) {
  Buffer folded = values.memory().Allocate(values.count() * values.width());
  VisitUnsigned(values.width(), [&]<class T>(T) {
    const T* all = values.array().values.As<T>();
    std::transform(all, all + values.count(), folded.Mutable<T>(), [](T x) { return ZigZag(x); });
  });
  const NumberType number{NumberKind::kUnsigned, values.number().width};
  return wire::ZigZag(cascade.Shallow().Compress(values.WithValues(number, std::move(folded))));
}

std::optional<Proposal> ProposeZigZag(Values& values, const Cascade& cascade, double) {
  const auto [min, max] = values.range();
  if (min >= 0) return std::nullopt;
  const std::vector<uint64_t>& keys = values.sample().keys;
  const Packing packing = VisitUnsigned(values.width(), [&]<class T>(T) {
    const T largest = std::max(ZigZag<T>(min), ZigZag<T>(max));
    return PlanPacking(values.count(), BitWidth(largest), keys.size(),
                       [&](size_t i) { return ZigZag<T>(keys[i]); });
  });
  return Proposal{packing.size + kNodeSize,
                  [&values, &cascade](double) { return EncodeZigZag(values, cascade); }};
}

// The row that belongs at a position of a block, in the order that delta coding needs.
constexpr unsigned TransposedRow(unsigned position) {
  return 64 * (position % 16) + 8 * FastLanesOrder(position / 16 % 8) + position / 128;
}

// Each lane covers as many neighbouring rows as the type has bits. Its base is set one step before
// the first of them, and the last block runs on in such steps, so that no delta stands out.
template <class T>
void TakeDeltas(const T* values, size_t count, T step, T* bases, T* deltas) {
  constexpr unsigned kRows = 8 * sizeof(T);
  constexpr unsigned kLanes = kBlockRows / kRows;
  for (size_t first = 0; first < count;
       first += kBlockRows, bases += kLanes, deltas += kBlockRows) {
    for (unsigned lane = 0; lane < kLanes; ++lane) {
      const size_t start = first + TransposedRow(lane);
      bases[lane] = values[std::min(start, count - 1)] - step;
      for (unsigned row = 0; row < kRows; ++row) {
        const size_t at = start + row;
        deltas[RowStart(row) + lane] = row == 0 || at >= count ? step : values[at] - values[at - 1];
      }
    }
  }
}

Encoded EncodeDelta(const Values& values, uint64_t step, const Cascade& cascade) {
  const size_t padded = RoundUp(values.count(), kBlockRows);
  const auto allocate = [&](size_t count) {
    return Array{.type = values.array().type,
                 .length = count,
                 .values = values.memory().Allocate(count * values.width())};
  };
  Array bases = allocate(padded / values.number().bits());
  Array deltas = allocate(padded);
  VisitUnsigned(values.width(), [&]<class T>(T) {
    TakeDeltas<T>(values.array().values.As<T>(), values.count(), step, bases.values.Mutable<T>(),
                  deltas.values.Mutable<T>());
  });
  const Cascade shallow = cascade.Shallow();
  return wire::Delta(values.count(), shallow.Compress(std::move(bases)),
                     shallow.Compress(std::move(deltas)), cascade.CompressValidity(values.array()));
}

std::optional<Proposal> ProposeDelta(Values& values, const Cascade& cascade, double rival_size) {
  std::vector<uint64_t> steps;
  Int128 least = kMaxInt128;
  for (const uint32_t row : values.sample().rows) {
    const Int128 step = row == 0 ? 0 : values.IntegerAt(row) - values.IntegerAt(row - 1);
    if (row != 0) least = std::min(least, step);
    steps.push_back(step);
  }
  const uint64_t mask = MaskOf(values.number());
  const auto above_least = [&](size_t i) {
    return (steps[i] - static_cast<uint64_t>(least)) & mask;
  };
  const Packing packing =
      PlanPacking(values.count(), values.number().bits(), steps.size(), above_least);
  const size_t base_count = values.count() / values.number().bits();
  return Proposal{packing.size + rival_size * base_count / values.count() + 2 * kNodeSize,
                  [&values, &cascade, step = steps.back()](double) {
                    return EncodeDelta(values, step, cascade);
                  }};
}

// Integers that drift, as sorted ones do, pack tighter with a frame of reference for each piece.
std::optional<Proposal> ProposePieces(Values& values, const Cascade& cascade, double) {
  const std::span<const IntegerExtremes> ranges = values.ranges();
  if (ranges.size() < 2) return std::nullopt;
  // What a piece must save: its framing, and as much again for a reader's time to parse it.
  constexpr double kPieceSize = 5 * kNodeSize;
  size_t best_rows = 0;
  double best_size = kUnpromising;
  for (size_t group = 1; group < ranges.size(); group *= 2) {
    double size = 2 * kNodeSize;
    for (size_t first = 0; first < ranges.size(); first += group) {
      const size_t count = std::min(group, ranges.size() - first);
      IntegerExtremes all = ranges[first];
      for (const auto& [min, max] : ranges.subspan(first, count)) {
        all = {std::min(all.min, min), std::max(all.max, max)};
      }
      const size_t rows =
          std::min(count * Values::kRangeRows, values.count() - first * Values::kRangeRows);
      size += PackedSize(rows, BitWidth(all.max - all.min)) + kPieceSize;
    }
    if (size > best_size) continue;
    best_rows = group * Values::kRangeRows;
    best_size = size;
  }
  return Proposal{best_size, [&values, &cascade, best_rows](double) {
                    std::vector<Encoded> pieces;
                    for (size_t row = 0; row < values.count(); row += best_rows) {
                      const size_t rows = std::min(best_rows, values.count() - row);
                      pieces.push_back(cascade.Shallow().Compress(
                          Slice(values.array(), row, rows, values.memory())));
                    }
                    return wire::Chunked(std::move(pieces), values.memory());
                  }};
}

}  // namespace

const Scheme kBitPacking{
    .ids = {"fastlanes.bitpacked"}, .kinds = Scheme::kIntegers, .propose = ProposeBitPacking};

const Scheme kFrameOfReference{.ids = {"fastlanes.for", "fastlanes.bitpacked"},
                               .kinds = Scheme::kIntegers,
                               .propose = ProposeFrameOfReference};

const Scheme kZigZag{.ids = {"vortex.zigzag"},
                     .kinds = Scheme::kIntegers,
                     .handicap = 1.05,
                     .nests = true,
                     .propose = ProposeZigZag};

const Scheme kDelta{.ids = {"fastlanes.delta"},
                    .kinds = Scheme::kIntegers,
                    .handicap = 1.2,
                    .nests = true,
                    .propose = ProposeDelta};

const Scheme kPieces{.ids = {"vortex.chunked"},
                     .kinds = Scheme::kIntegers,
                     .handicap = 1.1,
                     .nests = true,
                     .propose = ProposePieces};

}  // namespace wimble::vortex
