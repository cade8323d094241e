// Runs a greedy string encoder over many rows at once.
//
// Within a row each match starts where the last ended, so a row alone leaves the processor waiting
// on table lookups, and its end is a mispredicted branch. Here 64 lanes each hold a row and advance
// by one match in turn, and a lane that finishes takes the next row. The rows of a batch write to
// separate places, and are joined afterwards.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>

#include "base/error.h"
#include "codecs/strings.h"

namespace wimble {

inline constexpr size_t kMaxLanes = 64;

// How far one row has got.
template <class Code>
struct Lane {
  const uint8_t* at;
  const uint8_t* end;
  Code* out;
  size_t row;
};

// `yes` or `no`, for a condition that cannot be predicted. The empty statement makes the compiler
// compute both first, which leaves it nothing to gain from a branch.
template <class T>
[[gnu::always_inline]] inline T SelectWithoutBranch(bool condition, T yes, T no) {
  asm("" : "+r"(yes), "+r"(no));
  return __builtin_expect_with_probability(condition, true, 0.5) ? yes : no;
}

// A Matcher has a type `Code`, a bound `kMaxCodesPerByte`, and a method `Advance`. That moves each
// of a span of unfinished lanes over one match, and returns a bit for each that is now finished,
// with the last lane in the lowest bit.
template <class Matcher>
class BatchEncoder {
 public:
  using Code = typename Matcher::Code;

  static EncodedStrings<Code> Encode(const Matcher& matcher, JoinedStrings strings,
                                     size_t expected_codes, Memory& memory) {
    EncodedStrings<Code> encoded{Vec<Code>(memory), Vec<uint32_t>(memory)};
    encoded.codes.Reserve(expected_codes);
    encoded.offsets.Reserve(strings.offsets.size());
    encoded.offsets.Push(0);
    BatchEncoder batch(memory);
    for (std::span rest = strings.offsets; rest.size() > 1;) {
      size_t rows = std::min(kMaxRows, rest.size() - 1);
      while (rows > 1 && rest[rows] - rest[0] > kMaxBytes) rows /= 2;
      const JoinedStrings part{strings.text, rest.first(rows + 1)};
      batch.Match(matcher, part);
      batch.Join(part, encoded);
      rest = rest.subspan(rows);
    }
    return encoded;
  }

 private:
  static constexpr size_t kMaxRows = 1024;
  static constexpr size_t kMaxBytes = 1 << 20;  // Unless one row is longer.

  explicit BatchEncoder(Memory& memory) : scratch_(memory) {}

  Code* PlaceOf(JoinedStrings strings, size_t row) {
    const size_t bytes_before = strings.offsets[row] - strings.offsets[0];
    return scratch_.data() + bytes_before * Matcher::kMaxCodesPerByte;
  }

  void Match(const Matcher& matcher, JoinedStrings strings) {
    scratch_.Reserve(strings.size_bytes() * Matcher::kMaxCodesPerByte);
    std::array<uint16_t, kMaxRows> queue;  // The rows that are not empty.
    size_t queued = 0;
    for (size_t row = 0; row < strings.count(); ++row) {
      ends_[row] = PlaceOf(strings, row);
      queue[queued] = static_cast<uint16_t>(row);
      queued += strings.offsets[row] != strings.offsets[row + 1];
    }
    size_t started = 0;
    const auto start_row = [&]() -> Lane<Code> {
      const size_t row = queue[started++];
      return {strings.text + strings.offsets[row], strings.text + strings.offsets[row + 1],
              ends_[row], row};
    };

    std::array<Lane<Code>, kMaxLanes> lanes;
    size_t busy = std::min(queued, kMaxLanes);
    std::generate_n(lanes.begin(), busy, start_row);
    while (busy != 0) {
      const size_t last = busy - 1;
      for (uint64_t finished = matcher.Advance({lanes.data(), busy}); finished != 0;
           finished &= finished - 1) {
        Lane<Code>& lane = lanes[last - std::countr_zero(finished)];
        ends_[lane.row] = lane.out;
        if (started < queued) {
          lane = start_row();
        } else {
          lane = lanes[--busy];
        }
      }
    }
  }

  void Join(JoinedStrings strings, EncodedStrings<Code>& encoded) {
    constexpr size_t kCopyBytes = 32;
    static_assert(kCopyBytes <= kBufferPadding);
    uint64_t total = encoded.codes.size();
    uint32_t* const offsets = encoded.offsets.Extend(strings.count()) - 1;
    for (size_t row = 0; row < strings.count(); ++row) {
      total += ends_[row] - PlaceOf(strings, row);
      offsets[row + 1] = static_cast<uint32_t>(total);
    }
    if (total > std::numeric_limits<uint32_t>::max()) {
      throw LimitError("strings encode to more codes than 32-bit offsets can address");
    }
    encoded.codes.Resize(total);
    Code* const codes = encoded.codes.data();
    for (size_t row = 0; row < strings.count(); ++row) {
      Code* to = codes + offsets[row];
      const Code* const end = ends_[row];
      const Code* from = end - (offsets[row + 1] - offsets[row]);
      do {  // Runs over into the next row's place, or into the padding.
        std::memcpy(to, from, kCopyBytes);
        to += kCopyBytes / sizeof(Code);
        from += kCopyBytes / sizeof(Code);
      } while (from < end);
    }
  }

  Vec<Code> scratch_;                 // Room for the most codes that each row could take.
  std::array<Code*, kMaxRows> ends_;  // Of each row's codes there.
};

// `expected_codes` is only a hint.
template <class Matcher>
auto EncodeInBatches(const Matcher& matcher, JoinedStrings strings, size_t expected_codes,
                     Memory& memory) {
  return BatchEncoder<Matcher>::Encode(matcher, strings, expected_codes, memory);
}

}  // namespace wimble
