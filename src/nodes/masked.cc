#include "nodes/composites.h"

namespace wimble::nodes {
namespace {

class MaskedNode final : public Node {
 public:
  MaskedNode(NodePtr values, NodePtr validity)
      : Node({values->dtype().type, true}, values->length()),
        values_(std::move(values)),
        validity_(std::move(validity)) {}

  NodePtr Plus(uint64_t addend) const override {
    NodePtr sums = values_->Plus(addend);
    return sums ? WithValidity(std::move(sums), validity_) : nullptr;
  }

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    values_->Read(reads, rows, out);
    out.ApplyValidity(ReadBits(reads, *validity_, rows));
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Bitmap valid = ReadBits(reads, *validity_, rows);
    if (const Validity inner = values_->Visit(reads, rows, visit)) valid.And(*inner);
    return valid;
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    values_->Test(reads, predicate, rows, out);
    ApplyNulls(predicate, ReadBits(reads, *validity_, rows), out);
    return true;
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    const bool missing = values_->Plan(reads, rows);
    return validity_->Plan(reads, rows) || missing;
  }

  NodePtr values_;
  NodePtr validity_;
};

}  // namespace

NodePtr WithValidity(NodePtr values, NodePtr validity) {
  if (!validity) return values;
  return std::make_shared<MaskedNode>(std::move(values), std::move(validity));
}

}  // namespace wimble::nodes
