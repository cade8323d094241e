// Decodes a page a batch at a time, so that latents never leave the first-level cache.
#include <array>
#include <optional>

#include "codecs/pco/ans.h"
#include "codecs/pco/bit_stream.h"
#include "codecs/pco/deltas.h"
#include "codecs/pco/metadata.h"
#include "codecs/pco/modes.h"
#include "codecs/pco/pco.h"

namespace wimble::pco {
namespace {

// The batches of a page. The loops over a batch check no bounds, so once a damaged batch could
// run off the page, the rest is read from a padded copy.
class PageBody {
 public:
  explicit PageBody(Bytes bytes) : bytes_(bytes) {}

  // Runs `read(bytes, bit_offset)`, which consumes at most `max_bits` and returns its new offset.
  template <class Read>
  void Consume(size_t max_bits, const Read& read) {
    const size_t reach = (bit_offset_ + max_bits) / 8 + kPeekBytes;
    if (reach > bytes_.size()) PadUpTo(reach);
    bit_offset_ = read(bytes_.data(), bit_offset_);
    if (bit_offset_ > bytes_.size() * 8) throw CorruptError("a pco page is cut short");
  }

  void ExpectEnd() const {
    BitReader rest(bytes_.subspan(bit_offset_ / 8), "a pco page");
    rest.Read(bit_offset_ % 8);
    if (!rest.Align().empty()) throw CorruptError("a pco page has bytes left over");
  }

 private:
  static constexpr size_t kPeekBytes = 16;
  static constexpr size_t kMaxReach = kBatchSize * (kMaxAnsLog + 64) / 8 + kPeekBytes;

  void PadUpTo(size_t reach) {
    if (bytes_.data() != tail_.data()) {
      const size_t skipped = bit_offset_ / 8;
      CopyBytes(tail_.data(), bytes_.data() + skipped, bytes_.size() - skipped);
      bytes_ = {tail_.data(), bytes_.size() - skipped};
      bit_offset_ %= 8;
      reach -= skipped;
    }
    std::fill(tail_.data() + bytes_.size(), tail_.data() + reach, 0);
  }

  Bytes bytes_;
  size_t bit_offset_ = 0;
  std::array<uint8_t, 2 * kMaxReach> tail_;
};

// A stream's bins as the inner loops want them: a column for each field.
struct BinColumns {
  const uint64_t* lowers;
  const uint64_t* offset_masks;
  const uint64_t* offset_bits;
};

// What decodes one of a chunk's streams of latents.
struct StreamTables {
  StreamTables(const Binning& binning, Delta stream_delta)
      : delta(std::move(stream_delta)),
        latent_bits(binning.latent_bits),
        ans_log(binning.ans_log),
        bin_count(binning.bins.size()),
        steps(MakeAnsSteps(binning)),
        columns(binning.bins.memory(), 3 * bin_count) {
    size_t weight_with_offsets = 0;
    for (size_t i = 0; i < bin_count; ++i) {
      const Bin& bin = binning.bins[i];
      columns[i] = bin.lower;
      columns[bin_count + i] = LowBits(bin.offset_bits);
      columns[2 * bin_count + i] = bin.offset_bits;
      max_offset_bits = std::max<unsigned>(max_offset_bits, bin.offset_bits);
      if (bin.offset_bits != 0) weight_with_offsets += bin.weight;
    }
    // Past one in ten, mispredicted branches cost more than visiting every latent.
    offsets_are_rare = 10 * weight_with_offsets < steps.size();
  }

  BinColumns bins() const {
    return {columns.data(), columns.data() + bin_count, columns.data() + 2 * bin_count};
  }
  size_t size_bytes() const {
    return steps.size() * sizeof(AnsStep) + columns.size() * sizeof(uint64_t);
  }

  Delta delta;
  unsigned latent_bits;
  unsigned ans_log;
  size_t bin_count;
  unsigned max_offset_bits = 0;
  bool offsets_are_rare = false;
  Vec<AnsStep> steps;
  Vec<uint64_t> columns;
};

// Calls `emit(i, bin)` for `count` bins, and returns the offset after them.
template <class Emit>
[[gnu::noinline]] size_t ReadBins(const AnsStep* steps, AnsStates& saved_states,
                                  const uint8_t* bytes, size_t bit_offset, size_t count,
                                  Emit emit) {
  std::array<size_t, kAnsLanes> states = {saved_states[0], saved_states[1], saved_states[2],
                                          saved_states[3]};
  const auto read_turn = [&](size_t first, size_t lanes) __attribute__((always_inline)) {
    uint64_t word = PeekWord(bytes, bit_offset);
#pragma GCC unroll 4
    for (size_t lane = 0; lane < kAnsLanes; ++lane) {
      if (lane >= lanes) continue;
      const AnsStep& step = steps[states[lane]];
      const size_t bit_count = step.bit_count;
      states[lane] = step.next_base + (word & step.bit_mask);
      word >>= bit_count;
      bit_offset += bit_count;
      emit(first + lane, step.bin);
    }
  };
  size_t i = 0;
  for (; i + kAnsLanes <= count; i += kAnsLanes) read_turn(i, kAnsLanes);
  read_turn(i, count - i);
#pragma GCC unroll 4
  for (size_t lane = 0; lane < kAnsLanes; ++lane) {
    saved_states[lane] = static_cast<uint32_t>(states[lane]);
  }
  return bit_offset;
}

// Reads `count` offsets, kGroup from each word, and returns the position after them.
template <size_t kGroup, auto kPeek>
[[gnu::noinline]] size_t ReadOffsets(const BinColumns columns, const uint16_t* bins,
                                     const uint8_t* bytes, size_t bit_offset, size_t count,
                                     uint64_t* __restrict latents) {
  size_t i = 0;
#pragma GCC unroll 2
  for (; i + kGroup <= count; i += kGroup) {
    uint64_t word = kPeek(bytes, bit_offset);
#pragma GCC unroll 4
    for (size_t j = 0; j < kGroup; ++j) {
      const size_t bin = bins[i + j];
      latents[i + j] = columns.lowers[bin] + (word & columns.offset_masks[bin]);
      if constexpr (kGroup > 1) word >>= columns.offset_bits[bin];
      bit_offset += columns.offset_bits[bin];
    }
  }
  if constexpr (kGroup > 1) {
    return ReadOffsets<1, kPeek>(columns, bins + i, bytes, bit_offset, count - i, latents + i);
  }
  return bit_offset;
}

// One stream's progress through one page.
class StreamReader {
 public:
  // Reads the stream's part of the page's header. The page holds `count` numbers.
  StreamReader(const StreamTables& tables, size_t count, BitReader& header, Memory& memory)
      : tables_(tables),
        delta_(tables.delta, tables.latent_bits, count, header, memory),
        remaining_(count - std::min<size_t>(count, tables.delta.state_size)) {
    for (uint32_t& state : states_) state = static_cast<uint32_t>(header.Read(tables.ans_log));
    if (tables.bin_count == 0 && remaining_ != 0) {
      throw CorruptError("a pco page has {} latents but no bins", remaining_);
    }
    if (tables.bin_count == 1) {
      bins_.fill(0);
      latents_.fill(tables.bins().lowers[0]);
    }
  }

  // Returns the next batch of `count` latents, valid until the next call.
  const uint64_t* Read(PageBody& body, const uint64_t* lookbacks, size_t count) {
    const size_t coded = std::min(remaining_, kBatchSize);
    remaining_ -= coded;
    if (coded != 0) {
      body.Consume(coded * (tables_.ans_log + tables_.max_offset_bits),
                   [&](const uint8_t* bytes, size_t at) { return ReadCoded(bytes, at, coded); });
    }
    return delta_.Decode(latents_.data(), lookbacks, coded, count);
  }

 private:
  size_t ReadCoded(const uint8_t* bytes, size_t bit_offset, size_t count) {
    const unsigned width = tables_.max_offset_bits;
    if (tables_.bin_count > 1) {
      if (tables_.offsets_are_rare) return ReadWithRareOffsets(bytes, bit_offset, count);
      bit_offset = ReadBins(tables_.steps.data(), states_, bytes, bit_offset, count,
                            [bins = bins_.data()](size_t i, uint16_t bin) { bins[i] = bin; });
    } else if (width == 0) {
      // The constant is in place from the start, but consecutive deltas overwrite it.
      if (tables_.delta.kind == Delta::Kind::kConsecutive) latents_.fill(tables_.bins().lowers[0]);
      return bit_offset;
    }
    const auto read_offsets = width <= kWordBits / 4   ? ReadOffsets<4, PeekWord>
                              : width <= kWordBits / 2 ? ReadOffsets<2, PeekWord>
                              : width <= kWordBits     ? ReadOffsets<1, PeekWord>
                                                       : ReadOffsets<1, PeekWide>;
    return read_offsets(tables_.bins(), bins_.data(), bytes, bit_offset, count, latents_.data());
  }

  size_t ReadWithRareOffsets(const uint8_t* bytes, size_t bit_offset, size_t count) {
    struct Unfinished {
      uint16_t index;
      uint16_t bin;
    };
    std::array<Unfinished, kBatchSize> unfinished;
    Unfinished* end = unfinished.data();
    const BinColumns columns = tables_.bins();
    bit_offset = ReadBins(tables_.steps.data(), states_, bytes, bit_offset, count,
                          [&end, columns, latents = latents_.data()](size_t i, uint16_t bin) {
                            latents[i] = columns.lowers[bin];
                            if (columns.offset_bits[bin] != 0) [[unlikely]] {
                              *end++ = {static_cast<uint16_t>(i), bin};
                            }
                          });
    for (const auto [index, bin] : std::span(unfinished.data(), end)) {
      latents_[index] += PeekWide(bytes, bit_offset) & columns.offset_masks[bin];
      bit_offset += columns.offset_bits[bin];
    }
    return bit_offset;
  }

  const StreamTables& tables_;
  DeltaDecoder delta_;
  size_t remaining_;  // Coded latents.
  AnsStates states_;
  std::array<uint16_t, kBatchSize> bins_;
  alignas(kBufferAlignment) std::array<uint64_t, kBatchSize> latents_;
};

}  // namespace

struct ChunkDecoder::Chunk {
  Chunk(NumberType number_type, const ChunkMetadata& metadata)
      : type(number_type), mode(metadata.mode), primary(metadata.primary, metadata.delta) {
    if (metadata.lookbacks) lookbacks.emplace(*metadata.lookbacks, Delta{});
    if (metadata.secondary) {
      secondary.emplace(*metadata.secondary,
                        metadata.delta.covers_secondary ? metadata.delta : Delta{});
    }
  }

  NumberType type;
  Mode mode;
  std::optional<StreamTables> lookbacks;
  StreamTables primary;
  std::optional<StreamTables> secondary;
};

ChunkDecoder::ChunkDecoder(Bytes header, Bytes chunk_metadata, NumberType type, Memory& memory)
    : chunk_(std::make_shared<Chunk>(type, ParseMetadata(header, chunk_metadata, type, memory))) {}

size_t ChunkDecoder::size_bytes() const {
  return sizeof(Chunk) + chunk_->mode.dictionary.size() + chunk_->primary.size_bytes() +
         (chunk_->lookbacks ? chunk_->lookbacks->size_bytes() : 0) +
         (chunk_->secondary ? chunk_->secondary->size_bytes() : 0);
}

void ChunkDecoder::DecodePage(Bytes page, size_t count, void* out, Memory& memory) const {
  if (count > kMaxChunkValues) throw CorruptError("a pco page cannot hold {} numbers", count);
  const Chunk& chunk = *chunk_;

  BitReader header(page, "a pco page");
  std::optional<StreamReader> lookbacks;
  std::optional<StreamReader> secondary;
  if (chunk.lookbacks) {
    const size_t residual_count = count - std::min<size_t>(count, chunk.primary.delta.state_size);
    lookbacks.emplace(*chunk.lookbacks, residual_count, header, memory);
  }
  StreamReader primary(chunk.primary, count, header, memory);
  if (chunk.secondary) secondary.emplace(*chunk.secondary, count, header, memory);

  PageBody body(header.Align());
  for (size_t done = 0; done < count; done += kBatchSize) {
    const size_t batch = std::min(count - done, kBatchSize);
    const uint64_t* distances = lookbacks ? lookbacks->Read(body, nullptr, batch) : nullptr;
    const uint64_t* primaries = primary.Read(body, distances, batch);
    const uint64_t* secondaries = secondary ? secondary->Read(body, distances, batch) : nullptr;
    JoinLatents(chunk.type, chunk.mode, primaries, secondaries, batch,
                static_cast<uint8_t*>(out) + done * chunk.type.width);
  }
  body.ExpectEnd();
}

}  // namespace wimble::pco
