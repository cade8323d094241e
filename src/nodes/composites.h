// Nodes that are made of other nodes.
#pragma once

#include <vector>

#include "nodes/node.h"

namespace wimble::nodes {

// `values`, null where `validity` is false. With no validity, `values` itself.
NodePtr WithValidity(NodePtr values, NodePtr validity);

NodePtr MakeStruct(DType dtype, uint64_t length, std::vector<NodePtr> fields);
// One field of any struct node, which it decodes whole.
NodePtr MakeFieldOf(NodePtr parent, size_t index);

// `offsets` has a row more than the result.
NodePtr MakeList(DType dtype, NodePtr elements, NodePtr offsets);
NodePtr MakeFixedSizeList(const DType& dtype, uint64_t length, NodePtr elements);

NodePtr MakeDictionary(DType dtype, NodePtr codes, NodePtr values, const DataFile& file);

// Where each of a sequence of chunks lies.
class ChunkIndex {
 public:
  void Add(uint64_t length) { starts_.push_back(CheckedAdd(starts_.back(), length)); }

  uint64_t start(size_t chunk) const { return starts_[chunk]; }
  uint64_t row_count() const { return starts_.back(); }

  // Calls `visit(chunk, rows within it)` for each chunk that holds any of `rows`.
  void ForEach(Rows rows, FunctionRef<void(size_t, const Rows&)> visit) const;

 private:
  std::vector<uint64_t> starts_{0};
};

// Nodes of one dtype, end to end, which a subclass supplies as they are wanted.
class ChunkedNode : public Node {
 public:
  ChunkedNode(DType dtype, ChunkIndex index)
      : Node(std::move(dtype), index.row_count()), index_(std::move(index)) {}

  const ChunkIndex& index() const { return index_; }

 private:
  virtual NodePtr Chunk(ReadSet& reads, size_t chunk) const = 0;
  // Plans what Chunk itself would read.
  virtual bool PlanChunk(ReadSet& /*reads*/, size_t /*chunk*/, const Rows& /*rows*/) const {
    return false;
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override;
  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override;
  bool AddReads(ReadSet& reads, const Rows& rows) const override;

  ChunkIndex index_;
};

NodePtr MakeChunked(DType dtype, std::vector<NodePtr> chunks);

}  // namespace wimble::nodes
