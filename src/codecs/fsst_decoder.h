#pragma once

#include <array>
#include <span>

#include "base/bytes.h"
#include "codecs/decoded_text.h"

namespace wimble {

// An FSST symbol table, ready to decode with. Immutable.
class FsstDecoder {
 public:
  // How far past the end of its output Decode may write.
  static constexpr size_t kSlack = 128;

  // `symbols` has 8 bytes for each byte of `sizes`. Throws CorruptError on a bad table.
  FsstDecoder(Bytes symbols, Bytes sizes);

  // Stops, with a size above text.size(), as soon as the text is known not to fit. `codes` must be
  // padded. A code without a symbol stands for nothing.
  DecodedText Decode(Bytes codes, std::span<uint8_t> text) const;

  // For strings of unknown sizes. `text` must have room for any text of so many codes, which must
  // be below 4 GiB. `places` is padded, and gets the size of the text ahead of each code, then of
  // all.
  DecodedText DecodeWithPlaces(Bytes codes, uint8_t* text, uint32_t* places) const;
  static constexpr uint64_t LargestText(uint64_t code_count) { return 8 * code_count; }

  uint64_t size_bytes() const { return sizeof *this; }

 private:
  template <bool kPlaces>
  DecodedText Expand(Bytes codes, std::span<uint8_t> text, uint32_t* places) const;

  std::array<uint64_t, 256> symbols_{};
  std::array<uint8_t, 256> sizes_{};
  uint64_t symbol_bits_ = 0;  // Those that any symbol has set.
};

}  // namespace wimble
