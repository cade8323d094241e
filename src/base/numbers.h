// The machine types that fixed-width values are stored as, and dispatch over them.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace wimble {

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

inline constexpr Int128 kMaxInt128 = static_cast<Int128>(~UInt128{0} >> 1);
inline constexpr Int128 kMinInt128 = -kMaxInt128 - 1;

// Two's complement, as Arrow's decimal256 lays it out.
struct Int256 {
  UInt128 low = 0;
  Int128 high = 0;

  constexpr Int256() = default;
  constexpr Int256(Int128 value)  // NOLINT(google-explicit-constructor)
      : low(static_cast<UInt128>(value)), high(value < 0 ? -1 : 0) {}

  constexpr bool operator==(const Int256&) const = default;
  constexpr std::strong_ordering operator<=>(const Int256& other) const {
    return high != other.high ? high <=> other.high : low <=> other.low;
  }
};

enum class NumberKind : uint8_t { kUnsigned, kSigned, kFloat };

struct NumberType {
  NumberKind kind;
  uint8_t width;  // In bytes: 1, 2, 4 or 8, and for signed integers also 16 or 32.

  bool operator==(const NumberType&) const = default;
  constexpr bool is_integer() const { return kind != NumberKind::kFloat; }
  constexpr bool is_signed() const { return kind == NumberKind::kSigned; }
  constexpr unsigned bits() const { return 8U * width; }

  // The least and greatest integers of the type, as far as an Int128 reaches.
  constexpr Int128 min() const { return is_signed() ? -max() - 1 : 0; }
  constexpr Int128 max() const {
    return width > 8 ? kMaxInt128 : (Int128{1} << (bits() - (is_signed() ? 1 : 0))) - 1;
  }
};

template <class T>
inline constexpr NumberType kNumberTypeOf{std::is_floating_point_v<T> ? NumberKind::kFloat
                                          : std::is_unsigned_v<T>     ? NumberKind::kUnsigned
                                                                      : NumberKind::kSigned,
                                          sizeof(T)};

// Calls `visit(T{})` with the unsigned type of `width` bytes, at most 8.
template <class Visit>
decltype(auto) VisitUnsigned(size_t width, const Visit& visit) {
  if (width == 1) return visit(uint8_t{});
  if (width == 2) return visit(uint16_t{});
  if (width == 4) return visit(uint32_t{});
  return visit(uint64_t{});
}

// Calls `visit(T{})` with the integer type, of at most 8 bytes.
template <class Visit>
decltype(auto) VisitInteger(NumberType type, const Visit& visit) {
  return VisitUnsigned(type.width, [&]<class U>(U) -> decltype(auto) {
    return type.is_signed() ? visit(std::make_signed_t<U>{}) : visit(U{});
  });
}

// Reads one integer of any width. A 32-byte one gives its low half.
inline Int128 LoadInteger(NumberType type, const void* from) {
  UInt128 bits = 0;
  std::memcpy(&bits, from, std::min<size_t>(type.width, sizeof bits));
  if (!type.is_signed() || type.width >= sizeof bits) return static_cast<Int128>(bits);
  const unsigned spare = 128 - type.bits();
  return static_cast<Int128>(bits << spare) >> spare;
}

// Exact, NaN payloads included.
inline float HalfToFloat(uint16_t half) {
  const uint32_t sign = (half & 0x8000U) << 16;
  const uint32_t magnitude = (half & 0x7FFFU) << 13;
  if ((half & 0x7C00U) == 0x7C00U) return std::bit_cast<float>(sign | 0x7F800000U | magnitude);
  const float rebiased = std::bit_cast<float>(magnitude) * 0x1p112F;
  return std::bit_cast<float>(sign | std::bit_cast<uint32_t>(rebiased));
}

}  // namespace wimble
