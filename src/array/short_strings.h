#pragma once

#include <optional>
#include <span>

#include "array/array.h"

namespace wimble {

// A few short strings, laid out to be picked many times: each in a slot that one move copies.
class ShortStrings {
 public:
  static constexpr size_t kLongest = 32;

  // Nothing if a string is longer than that. `strings` has at least one.
  static std::optional<ShortStrings> From(const Array& strings, Memory& memory);

  // Writes where each picked string ends, were they joined. They must stay below 4 GiB.
  void FindEnds(std::span<const uint32_t> picks, uint32_t* ends) const;
  // Joins them into `text`, which is padded. `starts` has a zero and then those ends, and is
  // padded.
  void Join(std::span<const uint32_t> picks, const uint32_t* starts, uint8_t* text) const;

 private:
  ShortStrings(Vec<uint8_t> sizes, size_t slot_size, bool fill_slots);

  Vec<uint8_t> sizes_;
  size_t slot_size_;
  bool fill_slots_;  // Every string is as long as a slot.
  Vec<uint8_t> slots_;
};

}  // namespace wimble
