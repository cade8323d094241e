#include "codecs/pco/metadata.h"

#include <cmath>

#include "codecs/pco/bit_stream.h"

namespace wimble::pco {
namespace {

constexpr uint8_t kNewestMajor = 4;
constexpr uint8_t kNewestMinor = 1;
// The first version with kinds of delta. It is also the one written, which suits the most readers.
constexpr uint8_t kDeltaKindsMajor = 3;

class Parser {
 public:
  Parser(Bytes header, Bytes bytes, NumberType type, Memory& memory)
      : reader_(bytes, "pco chunk metadata"), type_(type), memory_(memory) {
    ByteReader version(header, "a pco header");
    major_ = version.Read<uint8_t>();
    if (major_ > kNewestMajor) throw UnsupportedError("pco format version {}", major_);
    if (major_ == kNewestMajor) minor_ = version.Read<uint8_t>();
  }

  ChunkMetadata Parse() {
    Mode mode = ParseMode();
    const unsigned primary_bits = mode.kind == Mode::Kind::kDictionary ? kIndexBits : type_.bits();
    Delta delta = ParseDelta(primary_bits);

    std::optional<Binning> lookbacks;
    std::optional<Binning> secondary;
    if (delta.kind == Delta::Kind::kLookback) lookbacks = ParseBinning(kIndexBits);
    Binning primary = ParseBinning(primary_bits);
    if (mode.has_secondary()) secondary = ParseBinning(type_.bits());
    if (!reader_.Align().empty()) throw CorruptError("pco chunk metadata has bytes left over");
    return {std::move(mode), std::move(delta), std::move(lookbacks), std::move(primary),
            std::move(secondary)};
  }

 private:
  // A later minor version may add kinds of mode and delta.
  [[noreturn]] void ThrowUnknown(std::string_view what, unsigned kind) const {
    if (minor_ > kNewestMinor) {
      throw UnsupportedError("pco {} {} of format version {}.{}", what, kind, major_, minor_);
    }
    throw CorruptError("unknown pco {} {}", what, kind);
  }

  Mode ParseMode() {
    const uint8_t kind = reader_.ReadSmall(4);
    Mode mode{.kind = static_cast<Mode::Kind>(kind)};
    const bool is_float = type_.kind == NumberKind::kFloat;
    bool valid = true;
    switch (mode.kind) {
      case Mode::Kind::kClassic:
        break;
      case Mode::Kind::kIntMultiple:
        if (major_ == 0) throw UnsupportedError("common divisors of pco format version 0");
        mode.parameter = reader_.Read(type_.bits());
        valid = !is_float && mode.parameter != 0;
        break;
      case Mode::Kind::kFloatMultiple:
        mode.parameter = reader_.Read(type_.bits());
        valid = is_float && IsFiniteAndNonzero(mode.parameter);
        break;
      case Mode::Kind::kQuantized:
        mode.parameter = reader_.Read(8);
        valid = is_float && mode.parameter != 0 && mode.parameter <= MantissaBits(type_);
        break;
      case Mode::Kind::kDictionary:
        mode.dictionary = ParseDictionary();
        break;
      default:
        ThrowUnknown("mode", kind);
    }
    if (!valid) {
      throw CorruptError("pco mode {} with parameter {} does not suit its type of number", kind,
                         mode.parameter);
    }
    return mode;
  }

  bool IsFiniteAndNonzero(uint64_t float_latent) const {
    const uint64_t sign = Middle(type_.bits());
    const uint64_t magnitude = (float_latent >= sign ? float_latent : ~float_latent) & (sign - 1);
    const uint64_t infinity = (sign - 1) & ~LowBits(MantissaBits(type_));
    return magnitude != 0 && magnitude < infinity;
  }

  Buffer ParseDictionary() {
    const uint64_t size = reader_.Read(25);
    if (size * type_.width > reader_.Align().size()) {
      throw CorruptError("a pco dictionary of {} entries is cut short", size);
    }
    Vec<uint64_t> entries(memory_, size);
    for (uint64_t& entry : entries) entry = reader_.Read(type_.bits());
    return entries.Finish();
  }

  Delta ParseDelta(unsigned latent_bits) {
    if (major_ < kDeltaKindsMajor) {
      const uint8_t order = reader_.ReadSmall(3);
      return {order == 0 ? Delta::Kind::kNone : Delta::Kind::kConsecutive, order};
    }
    const uint8_t kind = reader_.ReadSmall(4);
    Delta delta{.kind = static_cast<Delta::Kind>(kind)};
    switch (delta.kind) {
      case Delta::Kind::kNone:
        break;
      case Delta::Kind::kConsecutive:
        delta.state_size = reader_.ReadSmall(3);
        delta.covers_secondary = reader_.Read(1) != 0;
        if (delta.state_size == 0) throw CorruptError("a pco delta has order 0");
        break;
      case Delta::Kind::kLookback:
        delta.window_log = reader_.ReadSmall(5) + 1;
        delta.state_size = 1U << reader_.Read(4);
        delta.covers_secondary = reader_.Read(1) != 0;
        if (delta.state_size > uint64_t{1} << delta.window_log) {
          throw CorruptError("a pco lookback's state is larger than its window");
        }
        break;
      case Delta::Kind::kConvolution:
        ParseConvolution(latent_bits, delta);
        break;
      default:
        ThrowUnknown("delta encoding", kind);
    }
    return delta;
  }

  void ParseConvolution(unsigned latent_bits, Delta& delta) {
    delta.shift = reader_.ReadSmall(5);
    delta.bias = static_cast<int64_t>(reader_.Read(64) ^ Middle(64));
    delta.state_size = reader_.ReadSmall(5) + 1U;
    double gain = 0;
    for (size_t i = 0; i < delta.state_size; ++i) {
      delta.weights.push_back(static_cast<int32_t>(reader_.Read(32) ^ Middle(32)));
      gain += std::abs(static_cast<double>(delta.weights.back()));
    }
    // Predictions are defined in signed integers twice as wide as the latents.
    const int bits = static_cast<int>(latent_bits);
    const double largest = std::abs(static_cast<double>(delta.bias)) + std::ldexp(gain, bits);
    if (bits > 32 || largest >= std::ldexp(1.0, 2 * bits - 1)) {
      throw CorruptError("a pco convolution of {}-bit latents could overflow", bits);
    }
  }

  Binning ParseBinning(unsigned latent_bits) {
    const unsigned ans_log = reader_.ReadSmall(4);
    const uint64_t bin_count = reader_.Read(15);
    if (ans_log > kMaxAnsLog || (bin_count <= 1 && ans_log != 0)) {
      throw CorruptError("pco cannot code {} bins with 2^{} states", bin_count, ans_log);
    }
    Vec<Bin> bins(memory_);
    uint64_t total_weight = 0;
    for (size_t i = 0; i < bin_count; ++i) {
      const auto weight = static_cast<uint32_t>(reader_.Read(ans_log) + 1);
      const uint64_t lower = reader_.Read(latent_bits);
      const uint8_t offset_bits = reader_.ReadSmall(BinBoundsBits(latent_bits) - latent_bits);
      if (offset_bits > latent_bits) {
        throw CorruptError("a pco bin has {}-bit offsets for {}-bit latents", offset_bits,
                           latent_bits);
      }
      bins.Push({lower, weight, offset_bits});
      total_weight += weight;
    }
    if (bin_count != 0 && total_weight != uint64_t{1} << ans_log) {
      throw CorruptError("pco bin weights sum to {}, not 2^{}", total_weight, ans_log);
    }
    return {latent_bits, ans_log, std::move(bins)};
  }

  BitReader reader_;
  NumberType type_;
  Memory& memory_;
  uint8_t major_ = 0;
  uint8_t minor_ = 0;
};

void WriteDelta(const Delta& delta, BitWriter& writer) {
  assert(delta.kind != Delta::Kind::kConvolution);
  writer.Write(static_cast<uint8_t>(delta.kind), 4);
  if (delta.kind == Delta::Kind::kNone) return;
  if (delta.kind == Delta::Kind::kConsecutive) {
    writer.Write(delta.state_size, 3);
  } else {
    writer.Write(delta.window_log - 1U, 5);
    writer.Write(static_cast<unsigned>(std::countr_zero(delta.state_size)), 4);
  }
  writer.Write(delta.covers_secondary ? 1 : 0, 1);
}

void WriteBinning(const Binning& binning, BitWriter& writer) {
  writer.Write(binning.ans_log, 4);
  writer.Write(binning.bins.size(), 15);
  for (const Bin& bin : binning.bins) {
    writer.Write(bin.weight - 1, binning.ans_log);
    writer.Write(bin.lower, binning.latent_bits);
    writer.Write(bin.offset_bits, BinBoundsBits(binning.latent_bits) - binning.latent_bits);
  }
}

}  // namespace

Bytes Header() { return {&kDeltaKindsMajor, 1}; }

void CheckNumberType(NumberType type) {
  if (type.width != 2 && type.width != 4 && type.width != 8) {
    throw InvalidArgumentError("pco holds numbers of 2, 4 or 8 bytes, not {}", type.width);
  }
}

ChunkMetadata ParseMetadata(Bytes header, Bytes bytes, NumberType type, Memory& memory) {
  CheckNumberType(type);
  return Parser(header, bytes, type, memory).Parse();
}

Buffer WriteMetadata(const ChunkMetadata& metadata, Memory& memory) {
  const auto& [mode, delta, lookbacks, primary, secondary] = metadata;
  assert(mode.kind != Mode::Kind::kDictionary);
  constexpr size_t kMaxFixedBytes = 24;
  constexpr size_t kMaxBinBytes = CeilDiv(kMaxAnsLog + BinBoundsBits(64), 8);
  const size_t bin_count = (lookbacks ? lookbacks->bins.size() : 0) + primary.bins.size() +
                           (secondary ? secondary->bins.size() : 0);
  const Buffer buffer = memory.Allocate(kMaxFixedBytes + bin_count * kMaxBinBytes);

  BitWriter writer(buffer.Mutable());
  writer.Write(static_cast<uint8_t>(mode.kind), 4);
  if (mode.has_secondary()) {
    writer.Write(mode.parameter, mode.kind == Mode::Kind::kQuantized ? 8 : primary.latent_bits);
  }
  WriteDelta(delta, writer);
  if (lookbacks) WriteBinning(*lookbacks, writer);
  WriteBinning(primary, writer);
  if (secondary) WriteBinning(*secondary, writer);
  return buffer.Slice(0, static_cast<size_t>(writer.Align() - buffer.data()));
}

}  // namespace wimble::pco
