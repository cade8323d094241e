// OnPair replaces substrings of up to 16 bytes, its tokens, with their indices in a dictionary.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "base/memory.h"
#include "codecs/strings.h"

namespace wimble {

// A dictionary and the means to apply it. Immutable, cheap to copy, and usable from any thread.
class OnPairEncoder {
 public:
  using Encoded = EncodedStrings<uint16_t>;

  // Learns a dictionary from a sample of `strings`. The same arguments give the same dictionary.
  // Its size is chosen so that one copy of it, plus the bit-packed codes of as much text as
  // `strings` holds, is smallest. `total_bytes` is all the text that it will encode, if that is
  // more: the more there is, the longer training may take.
  static OnPairEncoder Train(JoinedStrings strings, Memory& memory, uint64_t total_bytes = 0);

  // The tokens, joined: sorted, unique, and with all 256 single bytes among them. Zeros follow,
  // up to 16 bytes past the start of the last.
  const Buffer& token_bytes() const;
  // One more than there are tokens. Starts at 0. There are 256 to 4,096 tokens.
  std::span<const uint32_t> token_offsets() const;
  size_t token_count() const { return token_offsets().size() - 1; }

  // The bytes of bit-packed codes that a byte of text took in training. Leaves out the dictionary
  // and offsets.
  double code_bytes_per_text_byte() const;

  // Encodes any strings, like those of the training or not, always by the longest match.
  Encoded Encode(JoinedStrings strings, Memory& memory) const;

 private:
  struct Dictionary;

  explicit OnPairEncoder(std::shared_ptr<const Dictionary> dictionary)
      : dictionary_(std::move(dictionary)) {}

  std::shared_ptr<const Dictionary> dictionary_;
};

}  // namespace wimble
