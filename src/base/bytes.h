// Little-endian bytes: unaligned loads and stores, and a reader that checks its bounds.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>

#include "base/error.h"

namespace wimble {

static_assert(std::endian::native == std::endian::little, "both file formats are little-endian");

using Bytes = std::span<const uint8_t>;

inline Bytes AsBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}
inline std::string_view AsText(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

template <class T>
[[gnu::always_inline]] inline T LoadAt(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}
template <class T>
[[gnu::always_inline]] inline void StoreAt(void* to, const T& value) {
  std::memcpy(to, &value, sizeof value);
}

// As memcpy, but either pointer may be null when `size` is 0.
inline void CopyBytes(void* to, const void* from, size_t size) {
  if (size != 0) std::memcpy(to, from, size);
}

constexpr uint64_t CeilDiv(uint64_t value, uint64_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}
constexpr uint64_t RoundUp(uint64_t value, uint64_t step) { return CeilDiv(value, step) * step; }

// Arithmetic on sizes that a file declares.
inline uint64_t CheckedAdd(uint64_t a, uint64_t b) {
  uint64_t sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) throw CorruptError("a size overflows: {} + {}", a, b);
  return sum;
}
inline uint64_t CheckedMultiply(uint64_t a, uint64_t b) {
  uint64_t product = 0;
  if (__builtin_mul_overflow(a, b, &product)) throw CorruptError("a size overflows: {} x {}", a, b);
  return product;
}

// Consumes untrusted bytes from the front. Running out throws a CorruptError that names `what`.
class ByteReader {
 public:
  ByteReader(Bytes bytes, std::string_view what) : rest_(bytes), what_(what) {}

  size_t remaining() const { return rest_.size(); }

  Bytes Take(uint64_t size) {
    if (size > rest_.size()) throw CorruptError("{} is cut short", what_);
    const Bytes taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  template <class T>
  T Read() {
    return LoadAt<T>(Take(sizeof(T)).data());
  }

 private:
  Bytes rest_;
  std::string_view what_;
};

}  // namespace wimble
