#include "codecs/fsst_encoder.h"

#include <vector>

#include "codecs/fsst_matcher.h"
#include "codecs/fsst_trainer.h"

namespace wimble {

struct FsstEncoder::Table {
  Table(const TrainedSymbols& trained, Memory& memory)
      : matcher(trained.symbols, memory), codes_per_byte(trained.codes_per_byte) {
    for (const FsstSymbol& symbol : trained.symbols) {
      symbols.push_back(symbol.bytes);
      symbol_lengths.push_back(symbol.size);
    }
  }

  std::vector<uint64_t> symbols;
  std::vector<uint8_t> symbol_lengths;
  FsstMatcher matcher;
  double codes_per_byte;
};

FsstEncoder FsstEncoder::Train(JoinedStrings strings, Memory& memory) {
  return FsstEncoder(std::make_shared<const Table>(TrainFsst(strings, memory), memory));
}

std::span<const uint64_t> FsstEncoder::symbols() const { return table_->symbols; }

std::span<const uint8_t> FsstEncoder::symbol_lengths() const { return table_->symbol_lengths; }

double FsstEncoder::code_bytes_per_text_byte() const { return table_->codes_per_byte; }

FsstEncoder::Encoded FsstEncoder::Encode(JoinedStrings strings, Memory& memory) const {
  const double expected = table_->codes_per_byte * static_cast<double>(strings.size_bytes());
  return EncodeInBatches(table_->matcher, strings, static_cast<size_t>(expected * 1.1), memory);
}

}  // namespace wimble
