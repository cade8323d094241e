#include "lance/write/codec_choice.h"

#include <algorithm>

#include "write/canonical.h"

namespace wimble::lance {
namespace {

// A point read fetches and checks a whole chunk, and decompresses one that is compressed.
constexpr uint64_t kChunkSize = 8 << 10;
constexpr uint64_t kCompressedChunkSize = 64 << 10;
// Leaves room for levels within the 32 KiB of version 2.1.
constexpr uint64_t kMaxSmallChunkSize = 16 << 10;

// A codec that is slower to read must be smaller by this much.
constexpr double kRunsHandicap = 1.15;
constexpr double kFsstHandicap = 1.1;
constexpr double kZstdHandicap = 1.05;
constexpr double kLz4Handicap = 1.6;

class Contest {
 public:
  Contest(const Settings& settings, Memory& memory) : settings_(settings), memory_(memory) {
    if (settings.compression) {
      general_ = *settings.compression;
    } else if (settings.compact) {
      general_.scheme = Compression::kZstd;
    }
  }

  bool compresses() const { return general_.scheme != Compression::kNone; }
  bool must_compress() const { return compresses() && settings_.compression; }

  uint64_t ChunkSize(bool compressed) const {
    const uint64_t size =
        settings_.chunk_size.value_or(compressed ? kCompressedChunkSize : kChunkSize);
    return settings_.version == Version::k2_1 ? std::min(size, kMaxSmallChunkSize) : size;
  }

  void Enter(CodecPtr codec, double handicap = 1) {
    const double size = codec->EstimateSize();
    if (best_.codec && size * handicap >= best_score_) return;
    best_ = {std::move(codec), size};
    best_score_ = size * handicap;
  }

  // Enters what `make(chunk_size)` gives both bare and compressed, as far as the settings allow.
  template <class Make>
  void EnterBoth(const Make& make, double handicap = 1) {
    if (!must_compress()) Enter(make(ChunkSize(false)), handicap);
    if (compresses()) EnterCompressed(make(ChunkSize(true)));
  }

  void EnterCompressed(CodecPtr inner) {
    Enter(MakeGeneral(std::move(inner), general_, memory_), kZstdHandicap);
  }

  Choice Winner() { return std::move(best_); }

 private:
  const Settings& settings_;
  Memory& memory_;
  General general_;
  Choice best_;
  double best_score_ = 0;
};

void EnterWords(const FlatValues& values, Words words, const Settings& settings, Contest& contest) {
  const bool can_split = contest.compresses() && words.width >= 4 && settings.split_bytes != false;
  if (can_split) contest.EnterCompressed(MakeByteSplit(words, contest.ChunkSize(true)));
  if (can_split && settings.split_bytes == true) return;

  const auto runs = [&](uint64_t chunk_size) { return MakeRuns(words, chunk_size); };
  if (settings.run_threshold && words.CountRuns() < *settings.run_threshold * words.count) {
    return contest.EnterBoth(runs);
  }
  contest.EnterBoth([&](uint64_t chunk_size) { return MakeFlat(values, chunk_size); });
  if (contest.must_compress()) {
    contest.EnterCompressed(MakePacked(words));
    return;
  }
  contest.Enter(MakePacked(words));
  if (!settings.run_threshold) contest.Enter(runs(contest.ChunkSize(false)), kRunsHandicap);
}

}  // namespace

Choice ChooseCodec(const FlatValues& values, const Type& stored, const Settings& settings,
                   Memory& memory) {
  Contest contest(settings, memory);
  const auto flat = [&](uint64_t chunk_size) { return MakeFlat(values, chunk_size); };
  const size_t width = stored.width();
  if (stored.shape() != Shape::kFixed || settings.is_uncompressed()) {
    // Readers take no compression over lists or structs, and booleans gain little.
    contest.Enter(flat(contest.ChunkSize(false)));
  } else if (width <= sizeof(uint64_t) && std::has_single_bit(width)) {
    EnterWords(values, {width, values.planes[0].bits.data(), values.count}, settings, contest);
  } else {
    contest.EnterBoth(flat);
    // Decimals are mostly sign bytes, and the format has no other means to drop those.
    if (stored.is_decimal() && !contest.compresses()) {
      contest.Enter(MakeGeneral(flat(contest.ChunkSize(false)), {Compression::kLz4}, memory),
                    kLz4Handicap);
    }
  }
  return contest.Winner();
}

Choice ChooseCodec(JoinedStrings strings, const Type& stored, const Settings& settings,
                   Memory& memory) {
  Contest contest(settings, memory);
  const std::optional<FsstEncoder> encoder = TrainIfUseful(strings, settings, memory);
  if (!encoder || !settings.force_fsst) {
    contest.EnterBoth(
        [&](uint64_t chunk_size) { return MakeVariable(strings, stored.width(), chunk_size); });
  }
  if (encoder) {
    contest.EnterBoth([&](uint64_t chunk_size) {
      return MakeFsst(strings, *encoder, stored.width(), chunk_size, memory);
    });
  }
  return contest.Winner();
}

std::optional<FsstEncoder> TrainIfUseful(JoinedStrings strings, const Settings& settings,
                                         Memory& memory) {
  const uint64_t size = strings.size_bytes();
  const uint64_t least = settings.force_fsst ? 1 : 2 * kFsstTableSize;
  if (settings.is_uncompressed() || size < least || size > kMaxCodedText) return std::nullopt;
  FsstEncoder encoder = FsstEncoder::Train(strings, memory);
  const double coded_size = encoder.code_bytes_per_text_byte() * size + kFsstTableSize;
  if (!settings.force_fsst && coded_size * kFsstHandicap > size) return std::nullopt;
  return encoder;
}

}  // namespace wimble::lance
