// Fields of any width up to 64 bits, packed from the least significant bit of each byte.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "base/bytes.h"

namespace wimble::pco {

// The widest field that one 8-byte load or store covers, wherever in a byte it starts.
inline constexpr unsigned kWordBits = 56;

constexpr uint64_t LowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

// At least kWordBits bits from `bit_offset` on. Reads 8 bytes.
[[gnu::always_inline]] inline uint64_t PeekWord(const uint8_t* bytes, size_t bit_offset) {
  return LoadAt<uint64_t>(bytes + bit_offset / 8) >> (bit_offset % 8);
}

// All 64 bits from `bit_offset` on. Reads 15 bytes.
[[gnu::always_inline]] inline uint64_t PeekWide(const uint8_t* bytes, size_t bit_offset) {
  return PeekWord(bytes, bit_offset) | PeekWord(bytes + kWordBits / 8, bit_offset) << kWordBits;
}

// Reads untrusted, unpadded bytes. Its errors name `what`.
class BitReader {
 public:
  BitReader(Bytes bytes, std::string_view what) : bytes_(bytes), what_(what) {}

  uint64_t Read(unsigned width) {
    if (width > bytes_.size() * 8 - bit_offset_) throw CorruptError("{} is cut short", what_);
    const Bytes rest = bytes_.subspan(bit_offset_ / 8);
    uint8_t window[16] = {};
    CopyBytes(window, rest.data(), std::min(rest.size(), sizeof window));
    const uint64_t value = PeekWide(window, bit_offset_ % 8) & LowBits(width);
    bit_offset_ += width;
    return value;
  }
  uint8_t ReadSmall(unsigned width) { return static_cast<uint8_t>(Read(width)); }

  // Skips the zeros that fill the current byte, and returns the bytes after it.
  Bytes Align() {
    if (Read(static_cast<unsigned>(-bit_offset_ % 8)) != 0) {
      throw CorruptError("{} has stray bits in its padding", what_);
    }
    return bytes_.subspan(bit_offset_ / 8);
  }

 private:
  Bytes bytes_;
  std::string_view what_;
  size_t bit_offset_ = 0;
};

// Writes to memory with 8 bytes of room to spare. A value must have no bits beyond its width.
class BitWriter {
 public:
  explicit BitWriter(uint8_t* out) : out_(out) {}

  // `width` is at most kWordBits.
  [[gnu::always_inline]] void WriteWord(uint64_t value, unsigned width) {
    pending_ |= value << pending_bits_;
    pending_bits_ += width;
    StoreAt(out_, pending_);
    out_ += pending_bits_ / 8;
    pending_ >>= pending_bits_ & kWordBits;
    pending_bits_ %= 8;
  }
  [[gnu::always_inline]] void Write(uint64_t value, unsigned width) {
    const unsigned low_width = std::min(width, kWordBits);
    WriteWord(value & LowBits(kWordBits), low_width);
    WriteWord(value >> kWordBits, width - low_width);
  }

  // Fills the current byte with zeros, and returns the end of what has been written.
  uint8_t* Align() {
    WriteWord(0, -pending_bits_ % 8);
    return out_;
  }

 private:
  uint8_t* out_;
  uint64_t pending_ = 0;
  unsigned pending_bits_ = 0;
};

}  // namespace wimble::pco
