// The dictionary of one page.
#pragma once

#include <optional>

#include "lance/write/levels.h"
#include "lance/write/settings.h"
#include "write/values.h"

namespace wimble::lance {

struct Dictionary {
  Array items;            // Canonical, in order of first appearance, and without nulls.
  Vec<uint32_t> indices;  // For each slot. One that has no value repeats a neighbour's.
};

// The values of a leaf's slots, in a form that can be counted and numbered.
class DictionaryBuilder {
 public:
  // Whether its values can have a dictionary.
  static bool Takes(const Array& values);

  // `valid_slots`, of which there is at least one, may be left out if they are all the slots.
  DictionaryBuilder(const Array& values, std::optional<Vec<uint32_t>> valid_slots, Memory& memory);

  double EstimateDistinct() { return keys_.sample().distinct_count; }
  double EstimateChangeShare() { return keys_.sample().change_share; }
  // Slower, and better for text with many rare values. 0 for other values, or for few.
  double ForecastDistinct() const;
  // Returns nothing if there are more distinct values.
  std::optional<Dictionary> Build(uint64_t max_distinct) const;

 private:
  const Array& values_;
  std::optional<Vec<uint32_t>> valid_slots_;
  Values keys_;  // Of the valid slots.
};

// Puts the settings' categories first, used or not, unless that makes more than `max_distinct`
// items.
void LeadWithCategories(const Settings& settings, uint64_t max_distinct, Dictionary& dictionary,
                        Memory& memory);

struct Block {
  std::string codec;
  Buffer bytes;
};

Block EncodeItems(const Array& items, const Type& stored, const Settings& settings, Memory& memory);

}  // namespace wimble::lance
