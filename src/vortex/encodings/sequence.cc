// Row i is first + i x step, and never null. The step has a signedness of its own.
//
//   metadata   1 first   2 step, both scalars

#include "vortex/encodings/wire.h"
#include "vortex/registry.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

class SequenceNode final : public NumberNode {
 public:
  SequenceNode(const DType& dtype, uint64_t length, uint64_t first, uint64_t step)
      : NumberNode(dtype.NonNullable(), length), first_(first), step_(step) {}

  NodePtr Plus(uint64_t addend) const override {
    return std::make_shared<SequenceNode>(dtype(), length(), first_ + addend, step_);
  }

 private:
  Validity DecodeBlocks(ReadSet& /*reads*/, const Rows& rows, BlockVisitor visit) const override {
    Block scratch;
    for (uint64_t done = 0; done < rows.size(); done += kBlockRows) {
      const Rows part = rows.Slice(done, std::min<uint64_t>(kBlockRows, rows.size() - done));
      void* values = visit.Place(part.size(), scratch);
      VisitUnsigned(number().width, [&]<class T>(T) { Fill(part, static_cast<T*>(values)); });
      visit(values, part.size());
    }
    return std::nullopt;
  }

  template <class T>
  void Fill(const Rows rows, T* values) const {
    const uint64_t step = step_;
    if (rows.is_range()) {
      T value = first_ + rows[0] * step;
      for (size_t i = 0; i < rows.size(); ++i, value += static_cast<T>(step)) values[i] = value;
    } else {
      for (size_t i = 0; i < rows.size(); ++i) values[i] = first_ + rows[i] * step;
    }
  }

  uint64_t first_;
  uint64_t step_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.sequence">(ArrayParser& in) {
  in.RequireIntegers();
  const Message metadata = in.metadata();
  return std::make_shared<SequenceNode>(in.dtype(), in.length(),
                                        ParseIntegerScalar(metadata.Blob(1)),
                                        ParseIntegerScalar(metadata.Blob(2)));
}

Encoded wire::Sequence(NumberType number, uint64_t length, Int128 first, int64_t step) {
  // Older readers take the step to be of the column's type.
  const NumberType step_type = step < 0 ? kNumberTypeOf<int64_t> : number;
  return {"vortex.sequence", length, number,
          MessageWriter()
              .Blob(1, SerializeIntegerScalar(number, first))
              .Blob(2, SerializeIntegerScalar(step_type, step))
              .Finish()};
}

}  // namespace wimble::vortex
