// Shreds nested values, from version 2.1 on, into the entries of each leaf.
//
//   rows          [[1, null], [], null]      layers, innermost first: nullable item, list of both
//   repetition    1  0  1  1                 k opens the k innermost lists
//   definition    0  1  3  2                 0 is a value; then, outward, null before empty
//   values        1  _                       a null item has a slot; a null or empty list has none
#pragma once

#include <array>
#include <span>
#include <vector>

#include "array/array.h"
#include "array/rows.h"
#include "base/function_ref.h"
#include "lance/schema.h"

namespace wimble::lance {

enum class Layer : uint8_t {
  kValidItem = 1,
  kValidList,
  kNullableItem,
  kNullableList,
  kEmptyableList,
  kNullableEmptyableList,
};

// One kind of level. There is none to store if the greatest is 0.
struct LevelStream {
  Buffer values;  // A u16 for each entry.
  uint16_t max = 0;

  explicit operator bool() const { return max != 0; }
  uint16_t operator[](uint64_t entry) const { return max == 0 ? 0 : values.As<uint16_t>()[entry]; }
  std::span<const uint16_t> all() const { return {values.As<uint16_t>(), values.size() / 2}; }
};

// Whole rows of one leaf.
struct Entries {
  const SchemaField* field = nullptr;
  Array values;  // Canonical but for where its offsets start; a slot a row.
  std::vector<uint64_t> layers;
  LevelStream repetition;
  LevelStream definition;
  uint16_t max_visible = 0;  // The greatest definition that has a slot.
  uint64_t count = 0;
  uint64_t row_count = 0;  // At the top level.
  uint64_t fan_out = 1;    // A page counts each struct of a fixed-size list as a row.

  bool OpensRow(uint64_t entry) const { return repetition[entry] == repetition.max; }
  bool HasSlot(uint64_t entry) const { return definition[entry] <= max_visible; }
  uint64_t CountValues() const;
  // The slots that hold values.
  Vec<uint32_t> ValidSlots(Memory& memory) const;

  // There must be at least two rows.
  std::array<Entries, 2> Halve(Memory& memory) const;
};

// Visits each leaf of a canonical array, in the order of their columns.
void Shred(const SchemaField& field, const Array& rows, Memory& memory,
           FunctionRef<void(const Entries&)> visit);

}  // namespace wimble::lance
