// How nodes turn the rows that they are asked for into rows of their children.
#pragma once

#include <limits>
#include <numeric>
#include <span>

#include "nodes/node.h"

namespace wimble::nodes {

// Rows that own their offsets.
class RowList {
 public:
  explicit RowList(Memory& memory, RowRange range = {}) : range_(range), offsets_(memory) {}

  // Adds rows above all those added so far, to a list that began empty.
  void Push(uint64_t row) { offsets_.Push(OffsetOf({row, row + 1})); }
  void Push(RowRange rows) {
    const uint32_t first = OffsetOf(rows);
    uint32_t* to = offsets_.Extend(rows.size());
    std::iota(to, to + rows.size(), first);
  }
  Rows rows() const { return offsets_.empty() ? Rows(range_) : Rows(range_.begin, offsets_); }

 private:
  uint32_t OffsetOf(RowRange rows) {
    if (offsets_.empty()) range_ = {rows.begin, rows.begin};
    if (rows.end - range_.begin > std::numeric_limits<uint32_t>::max()) ThrowTooFarApart();
    return rows.begin - range_.begin;
  }
  [[noreturn]] static void ThrowTooFarApart();

  RowRange range_;
  Vec<uint32_t> offsets_;
};

// Rows in any order, with repeats: read `distinct`, and then take `picks` of the result.
struct Indirection {
  RowList distinct;
  Vec<uint32_t> picks;
};

// Throws CorruptError unless every valid position is below `limit`; the others are overwritten.
// If the positions are close together, `distinct` is simply the range that holds them.
Indirection Deduplicate(std::span<uint64_t> positions, const Validity& valid, uint64_t limit,
                        Memory& memory);

void ReadIndirect(ReadSet& reads, const Node& node, const Indirection& rows, Builder& out);

// A node each of whose rows is a copy of some row of `values`.
class IndirectNode : public Node {
 public:
  IndirectNode(DType dtype, uint64_t length, NodePtr values)
      : Node(std::move(dtype), length), values_(std::move(values)) {}

 protected:
  const Node& values() const { return *values_; }

  // Sets `valid` if some rows are null whatever their values are. Their picks must still be sound,
  // unless `distinct` is empty.
  virtual Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& valid) const = 0;

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;
  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override;

 private:
  NodePtr values_;
};

// Appends its run's bit for each of `rows`, which the first and last runs reach into.
void ExpandBits(const Bitmap& of_runs, const uint32_t* ends, RowRange rows, Bitmap& out);

// Strictly increasing positions, such as run ends, decoded to be searched.
struct SortedPositions {
  static SortedPositions Read(ReadSet& reads, const Node& node);

  // How many are below `position`, given that `known` of them are.
  size_t CountBelow(uint64_t position, size_t known = 0) const;
  uint64_t size_bytes() const { return values.size() * sizeof(uint32_t); }

  Vec<uint32_t> values;
};

}  // namespace wimble::nodes
