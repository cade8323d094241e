#include "kernels/text.h"

#include "kernels/isa/vector.h"

namespace wimble {
namespace {

using ByteVector = Vector<uint8_t>;

template <class V>
[[gnu::always_inline]] inline uint64_t OrOfWords(V vector) {
  uint64_t all = 0;
  for (size_t i = 0; i < kLanes<uint64_t>; ++i) all |= Vector<uint64_t>(vector)[i];
  return all;
}

bool IsAscii(const uint8_t* text, size_t size) {
  constexpr size_t kStep = 16 * kVectorSize;
  constexpr uint64_t kHighBits = 0x8080808080808080;
  size_t at = 0;
  for (; at + kStep <= size; at += kStep) {
    ByteVector all{};
    for (size_t i = 0; i < kStep; i += kVectorSize) all |= LoadVector<uint8_t>(text + at + i);
    if ((OrOfWords(all) & kHighBits) != 0) return false;
  }
  uint8_t all = 0;
  for (; at < size; ++at) all |= text[at];
  return all < 0x80;
}

// Whether a byte is legal depends only on the three before it. Returns nonzero lanes for the
// illegal ones among the vector at `text`.
[[gnu::always_inline]] inline auto Utf8Faults(const uint8_t* text) {
  const ByteVector byte = LoadVector<uint8_t>(text);
  const ByteVector before = LoadVector<uint8_t>(text - 1);
  const auto must_continue = (before >= 0xC0) | (LoadVector<uint8_t>(text - 2) >= 0xE0) |
                             (LoadVector<uint8_t>(text - 3) >= 0xF0);
  const auto continues = (byte & 0xC0) == 0x80;
  const auto never_leads = ((byte & 0xFE) == 0xC0) | (byte >= 0xF5);
  // Overlong forms and surrogates, then overlong forms and code points above U+10FFFF.
  const auto bad_three = before == (byte >= 0xA0 ? Splat<uint8_t>(0xED) : Splat<uint8_t>(0xE0));
  const auto bad_four = before == (byte >= 0x90 ? Splat<uint8_t>(0xF4) : Splat<uint8_t>(0xF0));
  return (must_continue ^ continues) | never_leads | bad_three | bad_four;
}

bool IsUtf8(const uint8_t* text, size_t size) {
  // The edges are checked in a copy with zeros around it. Zeros at the end expose a cut character.
  const auto edge_faults = [&](size_t at) {
    uint8_t copy[3 + kVectorSize] = {};
    const size_t context = at == 0 ? 0 : 3;
    const size_t rest = size - at < kVectorSize ? size - at : kVectorSize;
    std::memcpy(copy + 3 - context, text + at - context, context + rest);
    return Utf8Faults(copy + 3);
  };
  if (size == 0) return true;
  auto faults = edge_faults(0);
  size_t at = kVectorSize;
  for (; at + kVectorSize <= size; at += kVectorSize) faults |= Utf8Faults(text + at);
  if (at <= size) faults |= edge_faults(at);
  return OrOfWords(faults) == 0;
}

size_t Find(const uint8_t* text, size_t size, const uint8_t* needle, size_t needle_size) {
  if (needle_size > size) return size;
  const size_t starts = size - needle_size + 1;
  size_t at = 0;
#if WIMBLE_HIGHWAY
  // Only a place where the first, middle and last bytes all match is compared in full.
  constexpr auto kBytes = kTag<uint8_t>;
  const size_t middle = needle_size / 2;
  const size_t last = needle_size - 1;
  const auto first_byte = hn::Set(kBytes, needle[0]);
  const auto middle_byte = hn::Set(kBytes, needle[middle]);
  const auto last_byte = hn::Set(kBytes, needle[last]);
  for (; at + kVectorSize <= starts; at += kVectorSize) {
    const auto ends = hn::And(hn::Eq(hn::LoadU(kBytes, text + at), first_byte),
                              hn::Eq(hn::LoadU(kBytes, text + at + last), last_byte));
    const auto all = hn::And(ends, hn::Eq(hn::LoadU(kBytes, text + at + middle), middle_byte));
    for (uint64_t bits = MaskBits<uint8_t>(all); bits != 0; bits &= bits - 1) {
      const size_t start = at + __builtin_ctzll(bits);
      if (std::memcmp(text + start, needle, needle_size) == 0) return start;
    }
  }
#endif
  for (; at < starts; ++at) {
    if (text[at] == needle[0] && std::memcmp(text + at, needle, needle_size) == 0) return at;
  }
  return size;
}

// For each size up to 13, which stands for any long string: the bits of a view's two words that
// come from the text, and those that come from the reference to its buffer.
struct ViewMasks {
  struct {
    uint64_t first_text, second_text, reference, unused;
  } of[StringView::kMaxInline + 2] = {};

  constexpr ViewMasks() {
    for (uint32_t size = 0; size <= StringView::kMaxInline; ++size) {
      for (uint32_t i = 0; i < size; ++i) {
        (i < 4 ? of[size].first_text : of[size].second_text) |= uint64_t{0xFF}
                                                                << (8 * ((i + 4) % 8));
      }
    }
    of[StringView::kMaxInline + 1] = {.first_text = of[4].first_text, .reference = ~uint64_t{0}};
  }
};

// Short and long strings mix unpredictably, so both forms are made, and masks choose.
void MakeViews(const uint8_t* text, const uint32_t* offsets, size_t count, uint32_t buffer,
               uint32_t base, StringView* views) {
  static constexpr ViewMasks kMasks;
  const uint64_t origin = uint64_t{base} << 32 | buffer;
  auto* out = reinterpret_cast<uint8_t*>(views);
  for (size_t i = 0; i < count; ++i, out += sizeof(StringView)) {
    const uint64_t offset = offsets[i];
    const uint32_t size = offsets[i + 1] - offset;
    const auto& mask = kMasks.of[size > StringView::kMaxInline ? StringView::kMaxInline + 1 : size];
    const uint64_t prefix = uint64_t{LoadAt<uint32_t>(text + offset)} << 32;
    StoreAt<uint64_t>(out, size | (prefix & mask.first_text));
    StoreAt<uint64_t>(out + 8, (LoadAt<uint64_t>(text + offset + 4) & mask.second_text) |
                                   ((origin + (offset << 32)) & mask.reference));
  }
}

}  // namespace

template <>
const TextKernels& KernelsFor<TextKernels, WIMBLE_ISA>() {
  static constexpr TextKernels kTable{
      .is_ascii = IsAscii, .is_utf8 = IsUtf8, .find = Find, .make_views = MakeViews};
  return kTable;
}

}  // namespace wimble
