// A table starts empty. Each round encodes a sample with it, and scores each symbol, escaped byte
// and pair of neighbours by the text that it covers. The best 255 that share no slot make the next.
#include "codecs/fsst_trainer.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <tuple>

#include "codecs/string_training.h"

namespace wimble {
namespace {

struct FsstRound {
  size_t sample_kib;
  double pair_trust;    // Above 1, pairs are tried at the expense of proven symbols.
  double ragged_trust;  // See IsRagged.
};

// Tuned on TPC-H comments, URLs, English and Japanese. More rounds gain about 1%.
constexpr std::array<FsstRound, 8> kFsstRounds = {{
    {4, 1.3, 0.0},
    {6, 1.3, 0.0},
    {8, 1.3, 0.0},
    {11, 1.3, 0.5},
    {15, 1.3, 0.5},
    {22, 1.3, 0.5},
    {30, 0.7, 0.5},
    {32, 0.0, 0.0},
}};

constexpr double kTableBytesPerSymbol = 9;

// In training an escaped byte has a code of its own, above those of the symbols.
constexpr uint16_t kFirstEscaped = 256;
constexpr uint16_t kCodeLimit = 512;

struct Candidate {
  FsstSymbol symbol;
  double score;
};

EncodedStrings<uint16_t> FoldEscapes(const EncodedStrings<uint8_t>& encoded, Memory& memory) {
  EncodedStrings<uint16_t> folded{Vec<uint16_t>(memory, encoded.codes.size()),
                                  Vec<uint32_t>(memory, encoded.offsets.size())};
  uint32_t size = 0;
  for (size_t row = 0, i = 0; row < encoded.offsets.size(); ++row) {
    for (; i < encoded.offsets[row]; ++i) {
      const uint8_t code = encoded.codes[i];
      folded.codes[size++] =
          code == FsstMatcher::kEscape ? kFirstEscaped + encoded.codes[++i] : code;
    }
    folded.offsets[row] = size;
  }
  folded.codes.Resize(size);
  return folded;
}

// `scale` is the size of the input over that of the sample.
std::vector<Candidate> Propose(std::span<const FsstSymbol> symbols, const CodeCounts& counts,
                               double scale, const FsstRound& round) {
  const auto symbol_of = [&](uint16_t code) {
    return code < kFirstEscaped ? symbols[code] : FsstSymbol{uint64_t{code} - kFirstEscaped, 1};
  };
  std::vector<Candidate> candidates;
  const auto propose = [&](FsstSymbol symbol, double uses) {
    // A single byte counts double, since it has only the escape to fall back on.
    const double score = uses * scale * std::max<int>(2, symbol.size);
    if (score > kTableBytesPerSymbol) candidates.push_back({symbol, score});
  };

  for (uint16_t code = 0; code < kCodeLimit; ++code) {
    if (counts.uses[code] != 0) propose(symbol_of(code), counts.uses[code]);
  }
  for (const CodePair& pair : counts.pairs) {
    const FsstSymbol first = symbol_of(pair.first);
    const FsstSymbol second = symbol_of(pair.second);
    if (first.size == FsstSymbol::kMaxSize) continue;
    const uint64_t bytes = first.bytes | second.bytes << 8 * first.size;
    const size_t size = std::min<size_t>(first.size + second.size, FsstSymbol::kMaxSize);
    const Bytes text(reinterpret_cast<const uint8_t*>(&bytes), size);
    // Matchers, ours and other readers', put zeros after a string and must find nothing in them.
    if (text.back() == 0) continue;
    const double trust = round.pair_trust * (IsRagged(text) ? round.ragged_trust : 1);
    propose({bytes, static_cast<uint8_t>(size)}, pair.count * trust);
  }
  return candidates;
}

// Only pairs that were cut to 8 bytes can repeat, and the second copy finds its slot taken.
std::vector<FsstSymbol> Choose(std::vector<Candidate> candidates) {
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return std::tuple(b.score, a.symbol.bytes, a.symbol.size) <
           std::tuple(a.score, b.symbol.bytes, b.symbol.size);
  });
  std::vector<FsstSymbol> symbols;
  std::bitset<FsstMatcher::kSlots> taken;
  for (const auto& [symbol, score] : candidates) {
    if (symbols.size() == FsstMatcher::kEscape) break;
    if (symbol.size >= 3) {
      const size_t slot = FsstMatcher::SlotOf(symbol.bytes);
      if (taken[slot]) continue;
      taken.set(slot);
    }
    symbols.push_back(symbol);
  }
  return symbols;
}

}  // namespace

TrainedSymbols TrainFsst(JoinedStrings strings, Memory& memory) {
  TrainedSymbols trained{{}, FsstMatcher::kMaxCodesPerByte};
  if (strings.size_bytes() == 0) return trained;

  uint64_t seed = 0;
  for (const FsstRound& round : kFsstRounds) {
    const StringSample sample(strings, round.sample_kib << 10, seed++, memory);
    const size_t sample_bytes = sample.strings().size_bytes();
    const auto encoded = EncodeInBatches(FsstMatcher(trained.symbols, memory), sample.strings(),
                                         sample_bytes, memory);
    const CodeCounts counts = CountCodes(FoldEscapes(encoded, memory), kCodeLimit, memory);
    const auto per_sample_byte = [&](size_t amount) {
      return static_cast<double>(amount) / static_cast<double>(sample_bytes);
    };
    trained = {
        Choose(Propose(trained.symbols, counts, per_sample_byte(strings.size_bytes()), round)),
        per_sample_byte(encoded.codes.size())};
  }

  const auto rank = [](FsstSymbol symbol) { return std::tuple(symbol.size == 1, symbol.size); };
  std::stable_sort(trained.symbols.begin(), trained.symbols.end(),
                   [&](FsstSymbol a, FsstSymbol b) { return rank(a) < rank(b); });
  return trained;
}

}  // namespace wimble
