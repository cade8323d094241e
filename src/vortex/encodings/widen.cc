// Integers or decimals stored in a narrower type of the same signedness, or of the same scale.
//
//   metadata   one of: 1 the child's ptype   2 the child's precision
//   children   the narrow values

#include "vortex/encodings/widen.h"

#include "array/flat_builders.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class WidenNode final : public Node {
 public:
  WidenNode(DType dtype, NodePtr narrow)
      : Node(std::move(dtype), narrow->length()), narrow_(std::move(narrow)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    auto& wide = out.As<FixedBuilder>();
    const NumberType stored = narrow_->number();
    out.ApplyValidity(narrow_->Visit(reads, rows, [&](const void* values, size_t count) {
      wide.AppendIntegers(stored, values, count);
    }));
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (std::holds_alternative<Opaque>(predicate.test)) return false;
    narrow_->Test(reads, predicate, rows, out);
    return true;
  }

  NodePtr narrow_;
};

}  // namespace

NodePtr Widen(DType dtype, NodePtr narrow) {
  return std::make_shared<WidenNode>(std::move(dtype), std::move(narrow));
}

template <>
NodePtr Parse<"vortex.widen">(ArrayParser& in) {
  // A decimal node decodes to any width as it is.
  if (in.type().is_decimal()) return in.NextChild("narrow", in.dtype(), in.length());
  const NumberType wide = in.RequireIntegers();
  const uint64_t ptype = in.metadata().Number(1);
  in.Require(FromPType(ptype).kind == wide.kind && FromPType(ptype).width <= wide.width,
             "does not widen");
  return Widen(in.dtype(), in.NextIntegers("narrow", ptype, in.length(), in.dtype().nullable));
}

}  // namespace wimble::vortex
