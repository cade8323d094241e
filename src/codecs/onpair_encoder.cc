#include "codecs/onpair_encoder.h"

#include <bit>
#include <vector>

#include "codecs/onpair_matcher.h"
#include "codecs/onpair_trainer.h"

namespace wimble {

struct OnPairEncoder::Dictionary {
  Buffer token_bytes;
  std::vector<uint32_t> token_offsets;
  OnPairMatcher matcher;
  double codes_per_byte;
};

OnPairEncoder OnPairEncoder::Train(JoinedStrings strings, Memory& memory, uint64_t total_bytes) {
  const TrainedTokens trained = TrainOnPair(strings, total_bytes, memory);
  std::vector<uint32_t> offsets = {0};
  for (const OnPairToken& token : trained.tokens) offsets.push_back(offsets.back() + token.size);

  // Each token overwrites the zeros that pad the one before, and those of the last remain.
  Buffer bytes = memory.Allocate(offsets[trained.tokens.size() - 1] + OnPairToken::kMaxSize);
  for (size_t code = 0; code < trained.tokens.size(); ++code) {
    StoreAt(bytes.Mutable() + offsets[code], trained.tokens[code].bytes);
  }
  return OnPairEncoder(std::make_shared<const Dictionary>(
      Dictionary{std::move(bytes), std::move(offsets), OnPairMatcher(trained.tokens, memory),
                 trained.codes_per_byte}));
}

const Buffer& OnPairEncoder::token_bytes() const { return dictionary_->token_bytes; }

std::span<const uint32_t> OnPairEncoder::token_offsets() const {
  return dictionary_->token_offsets;
}

double OnPairEncoder::code_bytes_per_text_byte() const {
  return dictionary_->codes_per_byte * static_cast<double>(std::bit_width(token_count() - 1)) / 8;
}

OnPairEncoder::Encoded OnPairEncoder::Encode(JoinedStrings strings, Memory& memory) const {
  const double expected = dictionary_->codes_per_byte * static_cast<double>(strings.size_bytes());
  return EncodeInBatches(dictionary_->matcher, strings, static_cast<size_t>(expected * 1.1),
                         memory);
}

}  // namespace wimble
