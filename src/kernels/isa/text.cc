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

// Makes views eight at a time, and returns how many. Each starts as a reference, with the number of
// bytes to keep from the text where its prefix will be; the text then covers that many.
size_t MakeViewsByEight([[maybe_unused]] const uint8_t* text,
                        [[maybe_unused]] const uint32_t* offsets, [[maybe_unused]] size_t count,
                        [[maybe_unused]] uint32_t buffer, [[maybe_unused]] uint32_t base,
                        [[maybe_unused]] uint8_t* out) {
  size_t done = 0;
#if WIMBLE_HIGHWAY && defined(__AVX2__)
  const hn::CappedTag<int8_t, 16> one_view;
  const hn::CappedTag<int8_t, 32> bytes;
  const hn::CappedTag<int32_t, 8> words;
  const hn::CappedTag<int64_t, 4> halves;
  // Interleaving works within 16 bytes, so this order puts neighbouring views side by side.
  alignas(32) static constexpr int32_t kOrder[] = {0, 2, 4, 6, 1, 3, 5, 7};
  alignas(16) static constexpr int8_t kTextIndex[] = {99, 99, 99, 99, 0, 1, 2,  3,
                                                      4,  5,  6,  7,  8, 9, 10, 11};
  const auto order = hn::SetTableIndices(words, kOrder);
  const auto text_index = hn::LoadDup128(bytes, kTextIndex);
  const auto* signed_offsets = reinterpret_cast<const int32_t*>(offsets);
  const auto* signed_text = reinterpret_cast<const int8_t*>(text);
  for (; done + 8 <= count; done += 8) {
    const auto begins = hn::TableLookupLanes(hn::LoadU(words, signed_offsets + done), order);
    const auto ends = hn::TableLookupLanes(hn::LoadU(words, signed_offsets + done + 1), order);
    const auto sizes = hn::Sub(ends, begins);
    const auto is_long = hn::Gt(sizes, hn::Set(words, StringView::kMaxInline));
    const auto kept = hn::IfThenElse(is_long, hn::Set(words, 4), sizes);
    const auto buffers = hn::IfThenElseZero(is_long, hn::Set(words, buffer));
    const auto places = hn::IfThenElseZero(is_long, hn::Add(begins, hn::Set(words, base)));
    const auto store_two = [&](size_t at, auto references) {
      const auto plain = hn::BitCast(bytes, references);
      const auto own = hn::Combine(bytes, hn::LoadU(one_view, signed_text + offsets[at + 1]),
                                   hn::LoadU(one_view, signed_text + offsets[at]));
      const auto is_text = hn::Gt(hn::TableLookupBytes(plain, hn::Set(bytes, 4)), text_index);
      hn::StoreU(hn::IfThenElse(is_text, hn::ShiftLeftBytes<4>(bytes, own), plain), bytes,
                 reinterpret_cast<int8_t*>(out) + at * sizeof(StringView));
    };
    const auto store_four = [&](size_t at, auto fronts, auto backs) {
      store_two(
          at, hn::InterleaveLower(halves, hn::BitCast(halves, fronts), hn::BitCast(halves, backs)));
      store_two(at + 2, hn::InterleaveUpper(halves, hn::BitCast(halves, fronts),
                                            hn::BitCast(halves, backs)));
    };
    store_four(done, hn::InterleaveLower(words, sizes, kept),
               hn::InterleaveLower(words, buffers, places));
    store_four(done + 4, hn::InterleaveUpper(words, sizes, kept),
               hn::InterleaveUpper(words, buffers, places));
  }
#endif
  return done;
}

// Short and long strings mix unpredictably, so both forms are made, and masks choose.
void MakeViews(const uint8_t* text, const uint32_t* offsets, size_t count, uint32_t buffer,
               uint32_t base, StringView* views) {
  static constexpr ViewMasks kMasks;
  const uint64_t origin = uint64_t{base} << 32 | buffer;
  size_t i =
      MakeViewsByEight(text, offsets, count, buffer, base, reinterpret_cast<uint8_t*>(views));
  for (auto* out = reinterpret_cast<uint8_t*>(views + i); i < count;
       ++i, out += sizeof(StringView)) {
    const uint64_t offset = offsets[i];
    const uint32_t size = offsets[i + 1] - offset;
    const auto& mask = kMasks.of[size > StringView::kMaxInline ? StringView::kMaxInline + 1 : size];
    const uint64_t prefix = uint64_t{LoadAt<uint32_t>(text + offset)} << 32;
    StoreAt<uint64_t>(out, size | (prefix & mask.first_text));
    StoreAt<uint64_t>(out + 8, (LoadAt<uint64_t>(text + offset + 4) & mask.second_text) |
                                   ((origin + (offset << 32)) & mask.reference));
  }
}

void PickedEnds(const uint8_t* sizes, [[maybe_unused]] size_t size_count, const uint32_t* picks,
                size_t count, uint32_t* ends) {
  size_t i = 0;
#if WIMBLE_HIGHWAY
  if (size_count <= 16) {  // They fit a register.
    const auto table = hn::LoadDup128(kTag<uint8_t>, sizes);
    for (; i + kLanes<uint32_t> <= count; i += kLanes<uint32_t>) {
      const auto found = hn::TableLookupBytes(table, hn::LoadU(kTag<uint32_t>, picks + i));
      hn::StoreU(hn::And(found, hn::Set(kTag<uint32_t>, 0xFF)), kTag<uint32_t>, ends + i);
    }
  }
#endif
#pragma GCC unroll 8
  for (; i < count; ++i) ends[i] = sizes[picks[i]];
  AddUp(ends, count, 0);
}

// On hosts that forbid speculation a load waits to learn where earlier stores go, so each start is
// loaded a group ahead of its store.
template <size_t kSlotSize>
void ScatterSlots(const uint8_t* slots, const uint32_t* picks, const uint32_t* starts, size_t count,
                  uint8_t* text) {
  constexpr size_t kGroup = 8;
  const auto copy = [&](size_t i, uint32_t start) {
    std::memcpy(text + start, slots + size_t{picks[i]} * kSlotSize, kSlotSize);
  };
  uint32_t ahead[kGroup];
#pragma GCC unroll 8
  for (size_t i = 0; i < kGroup; ++i) ahead[i] = starts[i];
  size_t done = 0;
  for (; done + kGroup <= count; done += kGroup) {
#pragma GCC unroll 8
    for (size_t i = 0; i < kGroup; ++i) {
      copy(done + i, ahead[i]);
      ahead[i] = starts[done + kGroup + i];
    }
  }
  for (; done < count; ++done) copy(done, starts[done]);
}

void Scatter(size_t slot_size, const uint8_t* slots, const uint32_t* picks, const uint32_t* starts,
             size_t count, uint8_t* text) {
  const auto scatter =
      slot_size == 8 ? ScatterSlots<8> : (slot_size == 16 ? ScatterSlots<16> : ScatterSlots<32>);
  scatter(slots, picks, starts, count, text);
}

}  // namespace

template <>
const TextKernels& KernelsFor<TextKernels, WIMBLE_ISA>() {
  static constexpr TextKernels kTable{.is_ascii = IsAscii,
                                      .is_utf8 = IsUtf8,
                                      .find = Find,
                                      .make_views = MakeViews,
                                      .picked_ends = PickedEnds,
                                      .scatter = Scatter};
  return kTable;
}

}  // namespace wimble
