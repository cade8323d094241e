// Validity is a child of non-nullable booleans, true where the row is not null. Most encodings may
// end with one, and vortex.masked adds one to any other.
//
//   children   values, [validity]

#include "vortex/encodings/composites.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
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

  NodePtr values_;
  NodePtr validity_;
};

}  // namespace

NodePtr WithValidity(NodePtr values, NodePtr validity) {
  if (!validity) return values;
  return std::make_shared<MaskedNode>(std::move(values), std::move(validity));
}

template <>
NodePtr Parse<"vortex.masked">(ArrayParser& in) {
  NodePtr values = in.NextChild("values", in.dtype().NonNullable(), in.length());
  return WithValidity(std::move(values), in.NextValidity());
}

Encoded wire::Masked(Encoded non_nullable, ValidityChild validity) {
  return Encoded{"vortex.masked", non_nullable.length, non_nullable.number}.With(
      std::move(non_nullable), std::move(validity));
}

}  // namespace wimble::vortex
