// Encodes a chunk: plans it, turns all its numbers into latents, bins them, and writes the pages.
#include <optional>

#include "codecs/pco/ans.h"
#include "codecs/pco/binning.h"
#include "codecs/pco/bit_stream.h"
#include "codecs/pco/deltas.h"
#include "codecs/pco/metadata.h"
#include "codecs/pco/modes.h"
#include "codecs/pco/pco.h"
#include "codecs/pco/planner.h"

namespace wimble::pco {
namespace {

struct Input {
  NumberType type;
  const uint8_t* numbers;
  size_t count;
  size_t page_values;
};

// One stream of latents, for all the pages in turn.
struct Stream {
  Stream(Vec<uint64_t> all_latents, unsigned latent_bits)
      : latents(std::move(all_latents)),
        binned(BinLatents(latents, latent_bits, latents.memory())) {}

  Vec<uint64_t> latents;
  BinnedLatents binned;
};

struct BinnedChunk {
  double size_bits() const {
    return static_cast<double>(delta_states.size() * primary.binned.binning.latent_bits) +
           primary.binned.size_bits + (lookbacks ? lookbacks->binned.size_bits : 0) +
           (secondary ? secondary->binned.size_bits : 0);
  }

  Plan plan;
  Vec<uint64_t> delta_states;  // For each page in turn.
  std::optional<Stream> lookbacks;
  Stream primary;
  std::optional<Stream> secondary;
};

BinnedChunk BinChunk(const Input& input, const Plan& plan, Memory& memory) {
  const unsigned bits = input.type.bits();
  const Delta& delta = plan.delta;
  const bool has_lookbacks = delta.kind == Delta::Kind::kLookback;
  Vec<uint64_t> states(memory);
  Vec<uint64_t> lookbacks(memory, has_lookbacks ? input.count : 0);
  Vec<uint64_t> primary(memory, input.count);
  Vec<uint64_t> secondary(memory, plan.mode.has_secondary() ? input.count : 0);

  size_t residual_count = 0;
  for (size_t start = 0; start < input.count; start += input.page_values) {
    const std::span page(&primary[residual_count],
                         std::min(input.page_values, input.count - start));
    SplitNumbers(input.type, plan.mode, input.numbers + start * input.type.width, page.size(),
                 page.data(), secondary.empty() ? nullptr : &secondary[start]);
    const std::span state(states.Extend(delta.state_size), delta.state_size);
    if (has_lookbacks) {
      EncodeLookback(page, bits, delta.window_log, state[0], &lookbacks[residual_count], memory);
    } else {
      EncodeConsecutive(page, bits, state);
    }
    residual_count += page.size() - std::min(page.size(), state.size());
  }

  primary.Resize(residual_count);
  BinnedChunk chunk{plan, std::move(states), std::nullopt, {std::move(primary), bits}};
  if (has_lookbacks) {
    lookbacks.Resize(residual_count);
    chunk.lookbacks.emplace(std::move(lookbacks), kIndexBits);
  }
  if (plan.mode.has_secondary()) chunk.secondary.emplace(std::move(secondary), bits);
  return chunk;
}

// Plans come from samples, so one that disappoints is checked against a plainer one.
BinnedChunk PlanAndBin(const Input& input, Memory& memory) {
  const auto& [type, numbers, count, page_values] = input;
  const Plan plan = ChoosePlan(type, numbers, count, memory);
  const std::optional<Plan> lookback =
      SuggestLookback(plan, type, numbers, count, page_values, memory);
  BinnedChunk best = BinChunk(input, lookback.value_or(plan), memory);
  const auto also_try = [&](const Plan& other) {
    BinnedChunk chunk = BinChunk(input, other, memory);
    if (chunk.size_bits() < best.size_bits()) best = std::move(chunk);
  };
  if (lookback && best.size_bits() > 0.95 * plan.size_bits) also_try(plan);
  const bool is_plain = !best.secondary && best.delta_states.empty();
  if (!is_plain && best.size_bits() > static_cast<double>(count * type.bits())) also_try({});
  return best;
}

// Writes `count` offsets, kGroup to a word. The writer travels by value, to stay in registers.
template <size_t kGroup, bool kWide = false>
BitWriter WriteOffsets(const Bin* bins, const uint16_t* bin_indices, const uint64_t* latents,
                       size_t count, BitWriter writer) {
  size_t i = 0;
  for (; i + kGroup <= count; i += kGroup) {
    uint64_t word = 0;
    unsigned width = 0;
#pragma GCC unroll 4
    for (size_t j = 0; j < kGroup; ++j) {
      const Bin& bin = bins[bin_indices[i + j]];
      word |= (latents[i + j] - bin.lower) << width;
      width += bin.offset_bits;
    }
    kWide ? writer.Write(word, width) : writer.WriteWord(word, width);
  }
  if constexpr (kGroup > 1) {
    return WriteOffsets<1>(bins, bin_indices + i, latents + i, count - i, writer);
  }
  return writer;
}

// Writes one stream's part of each page in turn.
class StreamWriter {
 public:
  // The stream is `shortfall` latents shorter than each page.
  StreamWriter(const Stream& stream, size_t shortfall)
      : stream_(stream),
        binning_(stream.binned.binning),
        shortfall_(shortfall),
        ans_(binning_),
        turns_(stream.latents.memory()) {
    for (const Bin& bin : binning_.bins) {
      max_offset_bits_ = std::max<unsigned>(max_offset_bits_, bin.offset_bits);
    }
  }

  size_t MaxPageBits(size_t count) const {
    return shortfall_ * binning_.latent_bits + kAnsLanes * binning_.ans_log +
           count * (binning_.ans_log + max_offset_bits_);
  }

  // Moves on to a page of `count` numbers, and writes the tANS states that it starts from.
  void BeginPage(size_t count, BitWriter& writer) {
    page_start_ += page_size_;
    page_size_ = count - std::min(count, shortfall_);
    if (binning_.bins.size() == 1) return;
    turns_.Resize(CeilDiv(page_size_, kAnsLanes));
    const std::span bins(stream_.binned.bin_indices.data() + page_start_, page_size_);
    for (const uint32_t state : ans_.Encode(bins, turns_.data())) {
      writer.WriteWord(state, binning_.ans_log);
    }
  }

  // Writes the batch that begins at `start` in the page.
  BitWriter WriteBatch(size_t start, BitWriter writer) const {
    if (start >= page_size_) return writer;
    const size_t count = std::min(page_size_ - start, kBatchSize);
    if (binning_.bins.size() > 1) {
      for (const AnsTurn turn : std::span(&turns_[start / kAnsLanes], CeilDiv(count, kAnsLanes))) {
        writer.WriteWord(turn.bits(), turn.bit_count());
      }
    }
    const unsigned width = max_offset_bits_;
    if (width == 0) return writer;
    const auto write_offsets = width <= kWordBits / 4   ? WriteOffsets<4>
                               : width <= kWordBits / 2 ? WriteOffsets<2>
                               : width <= kWordBits     ? WriteOffsets<1>
                                                        : WriteOffsets<1, true>;
    const size_t at = page_start_ + start;
    return write_offsets(binning_.bins.data(), &stream_.binned.bin_indices[at],
                         &stream_.latents[at], count, writer);
  }

 private:
  const Stream& stream_;
  const Binning& binning_;
  size_t shortfall_;
  unsigned max_offset_bits_ = 0;
  AnsEncoder ans_;
  Vec<AnsTurn> turns_;
  size_t page_start_ = 0;  // In the stream.
  size_t page_size_ = 0;
};

void WritePages(const Input& input, const BinnedChunk& chunk, EncodedChunk& out, Memory& memory) {
  const size_t state_size = chunk.plan.delta.state_size;
  std::vector<StreamWriter> streams;
  if (chunk.lookbacks) streams.emplace_back(*chunk.lookbacks, state_size);
  const size_t primary = streams.size();
  streams.emplace_back(chunk.primary, state_size);
  if (chunk.secondary) streams.emplace_back(*chunk.secondary, 0);

  size_t max_bits = 16;  // The header and the body each end on a whole byte.
  for (const StreamWriter& stream : streams) max_bits += stream.MaxPageBits(input.page_values);
  const Buffer scratch = memory.Allocate(max_bits / 8);

  const uint64_t* state = chunk.delta_states.data();
  for (size_t start = 0; start < input.count; start += input.page_values) {
    const size_t count = std::min(input.page_values, input.count - start);
    BitWriter writer(scratch.Mutable());
    for (size_t i = 0; i < streams.size(); ++i) {
      if (i == primary) {
        for (size_t j = 0; j < state_size; ++j) writer.Write(*state++, input.type.bits());
      }
      streams[i].BeginPage(count, writer);
    }
    writer.Align();
    for (size_t batch = 0; batch < count; batch += kBatchSize) {
      for (const StreamWriter& stream : streams) writer = stream.WriteBatch(batch, writer);
    }
    out.pages.push_back(memory.Copy({scratch.data(), writer.Align()}));
    out.page_counts.push_back(static_cast<uint32_t>(count));
  }
}

std::optional<Binning> TakeBinning(std::optional<Stream>& stream) {
  return stream ? std::optional(std::move(stream->binned.binning)) : std::nullopt;
}

}  // namespace

EncodedChunk EncodeChunk(NumberType type, const void* values, size_t count, size_t page_values,
                         Memory& memory) {
  CheckNumberType(type);
  if (count == 0 || count > kMaxChunkValues) {
    throw InvalidArgumentError("a pco chunk holds 1 to {} numbers, not {}", kMaxChunkValues, count);
  }
  if (page_values == 0) throw InvalidArgumentError("a pco page must hold at least one number");

  const Input input{type, static_cast<const uint8_t*>(values), count, std::min(page_values, count)};
  BinnedChunk chunk = PlanAndBin(input, memory);
  EncodedChunk encoded;
  WritePages(input, chunk, encoded, memory);
  encoded.metadata =
      WriteMetadata({chunk.plan.mode, chunk.plan.delta, TakeBinning(chunk.lookbacks),
                     std::move(chunk.primary.binned.binning), TakeBinning(chunk.secondary)},
                    memory);
  return encoded;
}

}  // namespace wimble::pco
