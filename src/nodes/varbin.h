#pragma once

#include "nodes/node.h"
#include "nodes/stored_buffer.h"

namespace wimble::nodes {

// Strings end to end. `offsets` has a row more, and its first may be above 0. `validity` may be
// null; bytes under a null row are arbitrary.
class VarBinNode final : public Node {
 public:
  VarBinNode(const DType& dtype, StoredBuffer text, NodePtr offsets, NodePtr validity);

  const StoredBuffer& text() const { return text_; }
  const NodePtr& offsets() const { return offsets_; }
  const NodePtr& validity() const { return validity_; }

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;
  bool AddReads(ReadSet& reads, const Rows& rows) const override;

  StoredBuffer text_;
  NodePtr offsets_;
  NodePtr validity_;
};

}  // namespace wimble::nodes
