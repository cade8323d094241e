// A dictionary starts as the 256 single bytes. Each round encodes a sample with it, and prices each
// token and each pair of neighbours by the codes that it saves, less its room in the dictionary.
// The best of both make the next dictionary. Samples and dictionaries grow from round to round, so
// the early rounds cost little.
#include "codecs/onpair_trainer.h"

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <numeric>
#include <tuple>

#include "codecs/string_training.h"

namespace wimble {
namespace {

struct Round {
  int sample_percent;  // Of the largest sample.
  int max_code_bits;
  double pair_trust;    // Pairs overlap, so each saves less than its count says.
  double ragged_trust;  // See IsRagged.
};

// Tuned on TPC-H comments, URLs, English and Japanese. Twice the rounds or twice the samples gain
// under 1%.
constexpr std::array<Round, 10> kRounds = {{
    {6, 9, 1.0, 0.0},
    {6, 9, 1.0, 0.0},
    {12, 10, 1.0, 0.0},
    {18, 10, 1.0, 0.0},
    {25, 11, 1.0, 0.0},
    {35, 11, 1.0, 0.35},
    {50, 12, 0.8, 0.35},
    {70, 12, 0.8, 0.35},
    {100, 12, 0.7, 0.35},
    {100, 12, 0.6, 0.35},
}};
static_assert(1 << kRounds.back().max_code_bits == OnPairMatcher::kMaxTokens);

constexpr int kMinCodeBits = 9;
constexpr double kOffsetBytes = 1.75;  // A token's bit-packed offset.
constexpr double kInfinity = std::numeric_limits<double>::infinity();

auto SortKey(const OnPairToken& token) {
  return std::tuple(__builtin_bswap64(LoadAt<uint64_t>(&token.bytes[0])),
                    __builtin_bswap64(LoadAt<uint64_t>(&token.bytes[8])), token.size);
}

OnPairToken Join(OnPairToken first, const OnPairToken& second) {
  std::copy_n(second.bytes.begin(), second.size, &first.bytes[first.size]);
  first.size += second.size;
  return first;
}

// An eighth of the text to encode, within bounds.
size_t SampleBytes(const Round& round, uint64_t total_bytes) {
  const size_t largest = std::clamp<uint64_t>(total_bytes / 8, 128 << 10, 384 << 10);
  return std::max<size_t>(12 << 10, largest * round.sample_percent / 100);
}

// The dictionary in training. Sizes and counts are scaled from the sample to the whole input.
class Draft {
 public:
  explicit Draft(size_t input_bytes) : input_bytes_(static_cast<double>(input_bytes)) {
    for (int byte = 0; byte < 256; ++byte) entries_.push_back({{{static_cast<uint8_t>(byte)}, 1}});
  }

  std::vector<OnPairToken> Tokens() const {
    std::vector<OnPairToken> tokens(entries_.size());
    for (size_t i = 0; i < tokens.size(); ++i) tokens[i] = entries_[i].token;
    return tokens;
  }

  // The size of the dictionary and the input's codes.
  double SizeBytes(double codes_per_byte) const {
    const auto code_bits = static_cast<double>(std::bit_width(entries_.size() - 1));
    double size = codes_per_byte * input_bytes_ * code_bits / 8;
    for (const Entry& entry : entries_) size += entry.token.size + kOffsetBytes;
    return size;
  }

  // Learns from a sample that Tokens() encoded. Returns whether any pair was worth trying.
  bool Revise(const CodeCounts& counts, size_t sample_bytes, double codes_per_byte,
              const Round& round) {
    const size_t old_size = entries_.size();
    PriceTokens(counts, static_cast<double>(sample_bytes), round);
    AddPairs(counts, static_cast<double>(sample_bytes), round);
    const bool tried = entries_.size() != old_size;
    std::erase_if(entries_, [](const Entry& entry) { return entry.worth <= 0; });
    // A close call goes to the larger dictionary, whose fewer codes decode faster.
    KeepBest(round.max_code_bits, 0.8 * codes_per_byte * input_bytes_ / 8);
    std::sort(entries_.begin(), entries_.end(),
              [](const Entry& a, const Entry& b) { return SortKey(a.token) < SortKey(b.token); });
    return tried;
  }

 private:
  struct Entry {
    OnPairToken token;
    double worth = kInfinity;  // The bytes that it saves.
    double uses = 0;           // In `seen_bytes` of samples, of which the older count for less.
    double seen_bytes = 0;
  };

  // Without a token, each of its uses would take about one code more.
  static double Worth(double uses, size_t token_size, const Round& round) {
    return uses * round.max_code_bits / 8 - (static_cast<double>(token_size) + kOffsetBytes);
  }

  void PriceTokens(const CodeCounts& counts, double sample_bytes, const Round& round) {
    const double decay = sample_bytes == input_bytes_ ? 0 : 0.5;
    for (size_t code = 0; code < entries_.size(); ++code) {
      Entry& entry = entries_[code];
      if (entry.token.size == 1) continue;
      entry.uses = entry.uses * decay + counts.uses[code];
      entry.seen_bytes = entry.seen_bytes * decay + sample_bytes;
      const double uses = entry.uses * input_bytes_ / entry.seen_bytes;
      entry.worth = Worth(uses, entry.token.size, round);
    }
  }

  // Matching is greedy, so no pair spells a token, or the same as another pair.
  void AddPairs(const CodeCounts& counts, double sample_bytes, const Round& round) {
    // A pair's first sighting says little about the text outside the sample.
    const double luck = 0.7 * (1 - sample_bytes / input_bytes_);
    const double scale = round.pair_trust * input_bytes_ / sample_bytes;
    for (const CodePair& pair : counts.pairs) {
      const size_t size = entries_[pair.first].token.size + entries_[pair.second].token.size;
      const double uses = (pair.count - luck) * scale;
      if (size > OnPairToken::kMaxSize || Worth(uses, size, round) <= 0) continue;
      const OnPairToken token = Join(entries_[pair.first].token, entries_[pair.second].token);
      const double trust = IsRagged({token.bytes.data(), size}) ? round.ragged_trust : 1;
      entries_.push_back({token, Worth(uses * trust, size, round)});
    }
  }

  // Halves the dictionary while its worse half saves less than the bit that it adds to each code.
  void KeepBest(int max_code_bits, double bytes_per_code_bit) {
    for (int bits = max_code_bits; bits >= kMinCodeBits; --bits) {
      const size_t capacity = size_t{1} << bits;
      if (entries_.size() <= capacity) continue;
      const auto cut = entries_.begin() + static_cast<ptrdiff_t>(capacity);
      std::nth_element(entries_.begin(), cut, entries_.end(), [](const Entry& a, const Entry& b) {
        return a.worth != b.worth ? a.worth > b.worth : SortKey(a.token) < SortKey(b.token);
      });
      // Whole bytes, so that the sum does not depend on the order.
      const auto add = [](int64_t sum, const Entry& entry) {
        return sum + static_cast<int64_t>(entry.worth);
      };
      const auto lost = static_cast<double>(std::accumulate(cut, entries_.end(), int64_t{0}, add));
      if (bits < max_code_bits && lost >= bytes_per_code_bit) return;
      entries_.erase(cut, entries_.end());
    }
  }

  double input_bytes_;
  std::vector<Entry> entries_;  // In the order of their codes, between rounds.
};

}  // namespace

TrainedTokens TrainOnPair(JoinedStrings strings, uint64_t total_bytes, Memory& memory) {
  Draft draft(strings.size_bytes());
  TrainedTokens best{draft.Tokens(), 1};
  if (strings.size_bytes() == 0) return best;

  total_bytes = std::max<uint64_t>(total_bytes, strings.size_bytes());
  double best_size = kInfinity;
  bool improving = true;
  uint64_t seed = 0;
  for (const Round& round : kRounds) {
    const StringSample sample(strings, SampleBytes(round, total_bytes), seed++, memory);
    const size_t sample_bytes = sample.strings().size_bytes();
    std::vector<OnPairToken> tokens = draft.Tokens();
    const auto encoded =
        EncodeInBatches(OnPairMatcher(tokens, memory), sample.strings(), sample_bytes, memory);
    const CodeCounts counts = CountCodes(encoded, static_cast<uint16_t>(tokens.size()), memory);
    const double codes_per_byte =
        static_cast<double>(encoded.codes.size()) / static_cast<double>(sample_bytes);

    // The later dictionary wins a near tie, which may be only the luck of the samples.
    const double size = draft.SizeBytes(codes_per_byte);
    improving = size < best_size * 1.02;
    if (improving) {
      best = {std::move(tokens), codes_per_byte};
      best_size = size;
    }
    const bool tried_pairs = draft.Revise(counts, sample_bytes, codes_per_byte, round);
    if (!tried_pairs && sample_bytes == strings.size_bytes()) break;
  }
  if (improving) best.tokens = draft.Tokens();
  return best;
}

}  // namespace wimble
