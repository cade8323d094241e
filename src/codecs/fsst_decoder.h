#pragma once

#include <array>
#include <span>

#include "base/bytes.h"

namespace wimble {

// An FSST symbol table, ready to decode with. Immutable.
class FsstDecoder {
 public:
  // How far past the end of its output Decode may write.
  static constexpr size_t kSlack = 128;

  // `symbols` has 8 bytes for each byte of `sizes`. Throws CorruptError on a bad table.
  FsstDecoder(Bytes symbols, Bytes sizes);

  // Returns the size of the text, or a size above text.size() as soon as it is known not to fit.
  // `codes` must be padded. A code without a symbol stands for nothing.
  uint64_t Decode(Bytes codes, std::span<uint8_t> text) const;

  uint64_t size_bytes() const { return sizeof *this; }

 private:
  std::array<uint64_t, 256> symbols_{};
  std::array<uint8_t, 256> sizes_{};
};

}  // namespace wimble
