// The vectors of the instruction set being compiled for. Arithmetic uses the compiler's vector
// types; Highway supplies what they lack, masks and shuffles. Where Highway has only its one-lane
// fallback, as on x86-64 without SSSE3, WIMBLE_HIGHWAY is 0 and plain loops stand in. So they do on
// Arm, where Highway 1.0 demands the optional cryptography extension.
#pragma once

#define HWY_COMPILE_ONLY_STATIC
#include <hwy/highway.h>

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "base/bytes.h"
#include "base/numbers.h"

#define WIMBLE_HIGHWAY (HWY_ARCH_X86 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

namespace wimble {
namespace {  // NOLINT(google-build-namespaces): each instruction set needs its own copy.

namespace hn = hwy::HWY_NAMESPACE;

#if defined(__AVX512BW__)
constexpr size_t kVectorSize = 64;
#elif defined(__AVX2__)
constexpr size_t kVectorSize = 32;
#else
constexpr size_t kVectorSize = 16;
#endif

template <class T>
using Vector [[gnu::vector_size(kVectorSize)]] = T;

template <class T>
constexpr size_t kLanes = kVectorSize / sizeof(T);

template <class T>
[[gnu::always_inline]] inline Vector<T> Splat(T value) {
  return Vector<T>{} + value;
}

template <class T>
[[gnu::always_inline]] inline Vector<T> LoadVector(const void* from) {
  Vector<T> vector;
  std::memcpy(&vector, from, kVectorSize);
  return vector;
}

template <class V>
[[gnu::always_inline]] inline void StoreVector(void* to, V vector) {
  std::memcpy(to, &vector, kVectorSize);
}

#if WIMBLE_HIGHWAY
template <class T>
constexpr hn::CappedTag<T, kLanes<T>> kTag;
static_assert(hn::MaxLanes(kTag<uint8_t>) == kVectorSize, "Highway chose a narrower target");

template <class T, class V>
[[gnu::always_inline]] inline auto ToHighway(V vector) {
  return hn::LoadU(kTag<T>, reinterpret_cast<const T*>(&vector));
}

template <class T, class Mask>
[[gnu::always_inline]] inline uint64_t MaskBits(Mask mask) {
  uint64_t bits = 0;
  hn::StoreMaskBits(kTag<T>, mask, reinterpret_cast<uint8_t*>(&bits));
  return bits;
}
#endif

// A bit for each lane of `left` and `right`, vectors of T: whether the left one is greater.
template <class T, class V>
[[gnu::always_inline]] inline uint64_t GreaterBits(V left, V right) {
#if WIMBLE_HIGHWAY
  return MaskBits<T>(hn::Gt(ToHighway<T>(left), ToHighway<T>(right)));
#else
  uint64_t bits = 0;
  for (size_t i = 0; i < kLanes<T>; ++i) bits |= uint64_t{left[i] > right[i]} << i;
  return bits;
#endif
}

// Replaces each size with `begin` plus the sizes up to it, wrapping. Returns the last.
[[gnu::always_inline]] inline uint32_t AddUp(uint32_t* ends, size_t count, uint32_t begin) {
  uint32_t end = begin;
  size_t i = 0;
#if defined(__AVX2__)
  // Each step adds the lanes 1, 2 and then 4 places back.
  using Ends [[gnu::vector_size(32)]] = uint32_t;
  Ends carried = Ends{} + begin;
  for (; i + 8 <= count; i += 8) {
    Ends sums;
    std::memcpy(&sums, ends + i, sizeof sums);
    sums += __builtin_shufflevector(Ends{}, sums, 3, 8, 9, 10, 7, 12, 13, 14);
    sums += __builtin_shufflevector(Ends{}, sums, 2, 3, 8, 9, 6, 7, 12, 13);
    sums += __builtin_shufflevector(sums, sums, 3, 3, 3, 3, 3, 3, 3, 3) &
            Ends{0, 0, 0, 0, ~0U, ~0U, ~0U, ~0U};
    const Ends done = sums + carried;
    std::memcpy(ends + i, &done, sizeof done);
    carried += __builtin_shufflevector(sums, sums, 7, 7, 7, 7, 7, 7, 7, 7);
  }
  end = carried[0];
#endif
  for (; i < count; ++i) ends[i] = end += ends[i];
  return end;
}

// Tests min <= x <= min + span on unsigned lanes, in wrapping arithmetic, by one signed comparison.
template <class T>
class RangeTest {
 public:
  RangeTest(T min, T span) : bias_(Splat<T>(min ^ kSignBit)), limit_(Splat<T>(span ^ kSignBit)) {}

  // Tests the vectors `load(0)` to `load(kVectors - 1)`, and stores a bit for each value.
  template <size_t kVectors, class Load>
  [[gnu::always_inline]] void Store(const Load& load, uint8_t* bits) const {
    constexpr size_t kGroup = kVectors * kLanes<T> < 64 ? kVectors : 64 / kLanes<T>;
    for (size_t first = 0; first < kVectors; first += kGroup) {
      uint64_t outside = 0;
      for (size_t i = 0; i < kGroup; ++i) {
        outside |=
            GreaterBits<Signed>(Vector<Signed>(load(first + i) - bias_), Vector<Signed>(limit_))
            << (i * kLanes<T>);
      }
      const uint64_t inside = ~outside;
      std::memcpy(bits + first * kLanes<T> / 8, &inside, kGroup * kLanes<T> / 8);
    }
  }

 private:
  using Signed = std::make_signed_t<T>;
  static constexpr T kSignBit = T{1} << (8 * sizeof(T) - 1);

  Vector<T> bias_;
  Vector<T> limit_;
};

}  // namespace
}  // namespace wimble
