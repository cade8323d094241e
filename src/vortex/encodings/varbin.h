#pragma once

#include "vortex/segment.h"

namespace wimble::vortex {

// The legacy form of FSST keeps its codes in one of these, and takes it apart.
class VarBinNode final : public Node {
 public:
  VarBinNode(const DType& dtype, SegmentBuffer text, NodePtr offsets, NodePtr validity);

  const SegmentBuffer& text() const { return text_; }
  const NodePtr& offsets() const { return offsets_; }
  const NodePtr& validity() const { return validity_; }

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override;

  SegmentBuffer text_;
  NodePtr offsets_;
  NodePtr validity_;
};

}  // namespace wimble::vortex
