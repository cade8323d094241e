// Signed integers folded into unsigned ones of the same width: 0, -1, 1, -2 become 0, 1, 2, 3.
//
//   children   the folded values

#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class ZigZagNode final : public NumberNode {
 public:
  ZigZagNode(DType dtype, NodePtr folded)
      : NumberNode(std::move(dtype), folded->length()), folded_(std::move(folded)) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Block values;
    return VisitUnsigned(number().width, [&]<class T>(T) {
      return folded_->Visit(reads, rows, [&](const void* block, size_t count) {
        const auto* folded = static_cast<const T*>(block);
        for (size_t i = 0; i < count; ++i)
          values.As<T>()[i] = folded[i] >> 1 ^ (0 - (folded[i] & 1));
        visit(values.As(), count);
      });
    });
  }

  NodePtr folded_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.zigzag">(ArrayParser& in) {
  const NumberType folded{NumberKind::kUnsigned, in.RequireIntegers().width};
  return std::make_shared<ZigZagNode>(
      in.dtype(), in.NextChild("folded", DType::Of(folded, in.dtype().nullable), in.length()));
}

Encoded wire::ZigZag(Encoded unsigned_values) {
  const NumberType number{NumberKind::kSigned, unsigned_values.number.width};
  return Encoded{"vortex.zigzag", unsigned_values.length, number}.With(std::move(unsigned_values));
}

}  // namespace wimble::vortex
