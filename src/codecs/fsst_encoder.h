// FSST replaces substrings of up to 8 bytes, its symbols, with one-byte codes.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "base/memory.h"
#include "codecs/strings.h"

namespace wimble {

// A symbol table and the means to apply it. Immutable, cheap to copy, and usable from any thread.
class FsstEncoder {
 public:
  using Encoded = EncodedStrings<uint8_t>;

  // Learns a table from a sample of `strings`. The same strings give the same table.
  static FsstEncoder Train(JoinedStrings strings, Memory& memory);

  // At most 255, zero beyond their lengths, and ordered by length as 2, 3, ... 8, 1. Only a
  // one-byte symbol ends in a zero, so runs of zeros do not shrink.
  std::span<const uint64_t> symbols() const;
  std::span<const uint8_t> symbol_lengths() const;

  // The bytes of codes that a byte of text took in training. Leaves out the table and offsets.
  double code_bytes_per_text_byte() const;

  // Encodes any strings, like those of the training or not, always by the longest match. Throws
  // LimitError if the codes outgrow 32-bit offsets.
  Encoded Encode(JoinedStrings strings, Memory& memory) const;

 private:
  struct Table;

  explicit FsstEncoder(std::shared_ptr<const Table> table) : table_(std::move(table)) {}

  std::shared_ptr<const Table> table_;
};

}  // namespace wimble
