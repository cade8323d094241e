// Nodes that are made of other nodes. Arrays and layouts share them.
#pragma once

#include <vector>

#include "vortex/node.h"

namespace wimble::vortex {

// `values`, null where `validity` is false. With no validity, `values` itself.
NodePtr WithValidity(NodePtr values, NodePtr validity);

NodePtr MakeStruct(DType dtype, uint64_t length, std::vector<NodePtr> fields);
// One field of any struct node, which it decodes whole.
NodePtr MakeFieldOf(NodePtr parent, size_t index);

// `offsets` has a row more than the result.
NodePtr MakeList(DType dtype, NodePtr elements, NodePtr offsets);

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

NodePtr MakeChunked(DType dtype, std::vector<NodePtr> chunks);

}  // namespace wimble::vortex
