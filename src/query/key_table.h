// The hashed side of a join: finds the rows whose key equals another row's.
//
// A key is one or more columns of plain types. Keys compare as in SQL: one with a null column
// equals nothing, the two zeros are equal, and so are all NaNs. Within a list or a struct, a null
// equals a null.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "array/array.h"
#include "base/stop_token.h"

namespace wimble {

// Immutable and thread-safe.
class KeyTable {
 public:
  static constexpr uint32_t kNoRow = ~uint32_t{0};
  // The most that it takes for a row, besides the keys themselves.
  static constexpr uint64_t kBytesPerRow = 32;

  // Polls `stop`. Throws LimitError if there are kNoRow rows or more.
  KeyTable(std::vector<Array> keys, Memory& memory, const StopToken& stop);

  // The first row whose key a later row has too.
  std::optional<uint32_t> first_repeat() const { return first_repeat_; }

  // Every pair of rows with equal keys, by `probed` and then by `held`.
  struct Pairs {
    Vec<uint32_t> probed;
    Vec<uint32_t> held;
  };
  // The columns must be of the table's types, but for the layout of strings and lists.
  Pairs Match(std::span<const Array> keys) const;
  // For each row, the first of the table's with that key, or kNoRow.
  Vec<uint32_t> Find(std::span<const Array> keys) const;

 private:
  class Keys;

  size_t SlotOf(uint64_t hash, const Keys& keys, uint32_t row) const;
  template <class Found>
  void Probe(std::span<const Array> keys, const Found& found) const;

  Memory& memory_;
  std::vector<Array> columns_;
  Vec<uint64_t> hashes_;
  Vec<uint32_t> next_;   // The next row with the same key.
  Vec<uint32_t> slots_;  // The first row of each key. Open addressing, at most half full.
  unsigned slot_shift_;  // Leaves of a hash the number of its first slot.
  // A Bloom filter with a word for every eight slots. Most rows of a large table match nothing, and
  // this turns them away without a branch.
  Vec<uint64_t> sieve_;
  std::optional<uint32_t> first_repeat_;
};

// The same values, with one zero and one NaN at any depth, so that equal keys have equal bits.
Array WithCanonicalFloats(Array array, Memory& memory);

}  // namespace wimble
