// Repetition and definition levels, which tell the lists and nulls above a leaf column's values.
//
// A column is a sequence of entries. Repetition k opens the k innermost lists. Definition 0 is a
// value; the codes from 1 go, from the inside out, to each layer's nulls and then its empty lists.
//
//   list<int>     [[1, null], null, [], [2]]
//   repetition      1  0      1     1    1
//   definition      0  1      2     3    0
//   values          1  _                 2     only visible entries have a slot
#pragma once

#include <vector>

#include "array/builder.h"
#include "lance/read/codec.h"

namespace wimble::lance {

inline constexpr uint16_t kAnyLevel = 0xFFFF;  // As an upper bound.

struct Levels {
  explicit Levels(Memory& memory) : repetition(memory), definition(memory) {}

  size_t size() const { return definition.size(); }
  // Adds entries with no repetition.
  void AppendSame(uint16_t code, uint64_t count);

  // Zeros where the page has none.
  Vec<uint16_t> repetition;
  Vec<uint16_t> definition;
};

// Whether each layer from a leaf up to its top-level field is a list.
using Nesting = std::vector<bool>;

// What one page's levels mean. Layer 0 is the leaf.
class Layers {
 public:
  enum Kind : uint64_t {
    kValidItem = 1,
    kValidList = 2,
    kNullableItem = 3,
    kNullableList = 4,
    kEmptyableList = 5,
    kNullOrEmptyList = 6,
  };

  // Throws CorruptError unless the kinds that a page lists match the schema's nesting.
  Layers(std::span<const uint64_t> kinds, const Nesting& nesting);
  // Of a column outside any list or struct.
  static Layers Flat(bool nullable);

  size_t size() const { return layers_.size(); }
  bool has_lists() const { return max_repetition() != 0; }
  uint16_t max_repetition() const { return layers_.back().lists; }
  uint16_t max_definition() const { return max_definition_; }
  // The greatest definition of an entry that has a value slot.
  uint16_t max_visible() const { return layers_[0].reach; }
  // The greatest definition at which a struct of the layer is valid.
  uint16_t max_valid(size_t layer) const { return layers_[layer].inner_codes; }
  // Whether the page has a code for a null item of the layer: its own, or an enclosing struct's.
  bool MayBeNull(size_t layer) const;

  // Whether each item of the layer is valid.
  Bitmap ValidityOf(size_t layer, const Levels& levels) const;

  // Appends the layer's items to a builder of any nested shape, but not their children. A
  // fixed-size list is no list here: it repeats each entry of its own and of the outer layers once
  // for each element. Those repeats are dropped from `levels`, so layers go from the inside out.
  void AppendParents(size_t layer, Levels& levels, Builder& out) const;

 private:
  // An entry begins an item of the layer if its repetition is at least `lists`, and its definition
  // at most `reach`.
  struct Layer {
    uint16_t lists;  // This one and those inside it.
    uint16_t reach;
    uint16_t inner_codes;  // An item is valid if its definition is at most this,
    uint16_t empty_code;   // or is this. Zero if there is none.
  };

  std::vector<Layer> layers_;
  uint16_t max_definition_ = 0;
};

// The codec of a page's levels.
Codec ParseLevelCodec(Bytes message);

// Appends whether each of `count` levels is from `min` to `max`.
void TestLevels(const uint16_t* levels, size_t count, uint16_t min, uint16_t max, Bitmap& out);

}  // namespace wimble::lance
