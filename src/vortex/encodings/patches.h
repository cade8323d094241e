// Patches are the exceptions to an encoding: rows whose values are stored apart.
//
//   descriptor   1 count   2 offset   3 ptype of the indices
//                4 count and 5 ptype of the chunk offsets, if there are any
//   children     indices (strictly increasing; the row is index - offset), values, [chunk offsets]
//
// Chunk offsets only speed up a search, so we neither read nor write them.
#pragma once

#include <optional>

#include "nodes/selection.h"
#include "vortex/encodings/wire.h"
#include "vortex/segment.h"

namespace wimble::vortex {

class Patches {
 public:
  // Takes the children, if `field` of `metadata` holds a descriptor.
  static std::optional<Patches> Parse(ArrayParser& in, const Message& metadata, uint32_t field,
                                      const DType& value_dtype);

  const Node& values() const { return *values_; }

  // The patches among some rows.
  struct Hits {
    Vec<uint64_t> positions;  // Within those rows.
    RowList patches;          // Rows of values().
  };
  Hits Find(ReadSet& reads, const Rows& rows) const;

  // Corrects the last rows.size() bits of `out`, which were computed as if nothing were patched.
  void Retest(ReadSet& reads, const Predicate& predicate, const Rows& rows, Bitmap& out) const;

  // The same patches on integers that have had `addend` added; see Node::Plus.
  Patches Plus(uint64_t addend) const;

 private:
  Patches(NodePtr indices, NodePtr values, uint64_t offset, const DataFile& file)
      : indices_(std::move(indices)), values_(std::move(values)), offset_(offset), memo_(file) {}

  NodePtr indices_;
  NodePtr values_;
  uint64_t offset_;
  Memo memo_;
};

// Writes patches of numbers over one block of rows after another.
class Patcher {
 public:
  Patcher(ReadSet& reads, const std::optional<Patches>& patches, const Rows& rows);

  // `block` holds the next `count` of the rows.
  void Apply(void* block, size_t count);

 private:
  Buffer positions_;
  Buffer values_;
  size_t width_ = 0;
  size_t applied_ = 0;
  uint64_t rows_done_ = 0;
};

// Adds the descriptor as `field` of `metadata`, and the children to `array`, if there are patches.
void AddPatches(std::optional<wire::Patches> patches, uint32_t field, MessageWriter& metadata,
                Encoded& array);

// Any integers plus `addend`, wrapping. It is defined with the frame of reference.
NodePtr AddToIntegers(NodePtr integers, uint64_t addend);

}  // namespace wimble::vortex
