// One value in every row.
//
//   vortex.constant   buffer: the value, a scalar
//   vortex.null       nothing at all

#include "vortex/encodings/constant.h"

#include "array/flat_builders.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

class ConstantNode final : public Node {
 public:
  ConstantNode(DType dtype, uint64_t length, std::string scalar)
      : Node(std::move(dtype), length), scalar_(std::move(scalar)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    if (!dtype().nullable || !IsNullScalar(AsBytes(scalar_))) {
      return Repeat(ParseScalar(AsBytes(scalar_), out.type(), reads.memory()), rows.size(), out);
    }
    out.AppendNulls(rows.size());
  }

  static void Repeat(const Array& value, uint64_t count, Builder& out) {
    if (value.type->id == TypeId::kBool) {
      return out.As<BoolBuilder>().bits().AppendSame(GetBit(value.values.data(), 0), count);
    }
    static constexpr std::array<uint32_t, kBlockRows> kZeros{};
    for (uint64_t done = 0; done < count; done += kBlockRows) {
      out.AppendPicked(value,
                       std::span(kZeros).first(std::min<uint64_t>(kBlockRows, count - done)));
    }
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const Array block = ReadArray(reads, *this, RowRange{0, std::min(kBlockRows, rows.size())});
    for (uint64_t done = 0; done < rows.size(); done += kBlockRows) {
      visit(block.values.data(), std::min<uint64_t>(kBlockRows, rows.size() - done));
    }
    return block.IsValid(0) ? Validity() : Bitmap(reads.memory(), rows.size(), false);
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    Bitmap matches(reads.memory());
    DecodeAndTest(reads, predicate, RowRange{0, 1}, matches);
    out.AppendSame(matches[0], rows.size());
    return true;
  }

  std::string scalar_;
};

}  // namespace

NodePtr ParseConstant(ArrayParser& in) {
  const Buffer scalar = in.NextBuffer().GetAll(in.reads());
  const bool is_null = IsNullScalar(scalar.bytes());
  in.Require(in.dtype().nullable || !is_null, "is null where it may not be");
  return std::make_shared<ConstantNode>(DType{in.dtype().type, is_null}, in.length(),
                                        std::string(AsText(scalar.bytes())));
}

NodePtr MakeAllNull(TypePtr type, uint64_t length) {
  return std::make_shared<ConstantNode>(DType{std::move(type), true}, length,
                                        SerializeNullScalar());
}

template <>
NodePtr Parse<"vortex.constant">(ArrayParser& in) {
  return ParseConstant(in);
}

template <>
NodePtr Parse<"vortex.null">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kNull);
  return MakeAllNull(in.dtype().type, in.length());
}

Encoded wire::Null(uint64_t length) { return {"vortex.null", length}; }

Encoded wire::Constant(const Array& values, uint64_t row, uint64_t length) {
  return {"vortex.constant",
          length,
          values.type->number().value_or(NumberType{}),
          "",
          {{Buffer::Own(SerializeScalar(values, row))}}};
}

}  // namespace wimble::vortex
