#pragma once

#include <string_view>

#include "array/array.h"

namespace wimble {

// Numbers the distinct values of a plain type in order of first appearance, comparing their bits.
// It keeps copies, and so pins no array that it has seen.
class DistinctValues {
 public:
  DistinctValues(TypePtr type, Memory& memory);

  uint64_t size() const { return ends_.size() - 1; }
  uint64_t size_bytes() const { return bytes_.size(); }

  // Returns each row's number, or 0 for a null. Throws CapacityError at the 2^31st value.
  Vec<uint32_t> Add(const Array& values);

  // The values so far, in order.
  Array ToArray() const;

 private:
  // A key is the value itself if that fits, and otherwise a hash of it.
  struct Slot {
    uint64_t key = 0;
    uint32_t number = kVacant;
  };
  static constexpr uint32_t kVacant = ~uint32_t{0};

  std::string_view BytesOf(uint32_t number) const;
  size_t HomeOf(uint64_t key) const;
  template <bool kHashed>
  uint32_t Number(uint64_t key, std::string_view bytes);
  uint32_t NumberBytes(std::string_view bytes);
  uint32_t Insert(Slot& slot, uint64_t key, std::string_view bytes);

  TypePtr type_;
  Vec<Slot> slots_;     // Open addressing, a power of two in size, at most half full.
  Vec<uint8_t> bytes_;  // Texts and fixed-width values as they are; others as in row_bytes.h.
  Vec<uint64_t> ends_;  // Of each value in bytes_, after a leading 0.
};

}  // namespace wimble
