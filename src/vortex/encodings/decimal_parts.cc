// A decimal's unscaled value, as integers that other encodings can compress. The top part is signed
// and carries the nulls; each lower part adds 64 bits below it.
//
//   vortex.decimal_byte_parts      1 ptype of the top part   2 count of lower parts, always 0
//   vortex.decimal_byte_parts.v2   1 ptype of the top part   2 ptypes of 1 to 3 lower parts, all
//   u64 children                       the parts, most significant first

#include "array/flat_builders.h"
#include "kernels/values.h"
#include "vortex/encodings/widen.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

constexpr size_t kMaxLowerParts = 3;

class WideDecimalNode final : public Node {
 public:
  WideDecimalNode(DType dtype, NodePtr top, std::vector<NodePtr> lower)
      : Node(std::move(dtype), top->length()), top_(std::move(top)), lower_(std::move(lower)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    auto& decimals = out.As<FixedBuilder>();
    const size_t word_count = decimals.width() / sizeof(uint64_t);
    if (word_count <= lower_.size())
      throw CorruptError("a decimal has too many parts for its type");
    auto* const words = decimals.Extend<uint64_t>(rows.size());

    size_t word = lower_.size();
    uint64_t* row = words;
    Block tops;
    const Validity valid = top_->Visit(reads, rows, [&](const void* values, size_t count) {
      Kernels<ValueKernels>().resize(top_->number(), values, count, sizeof(uint64_t), tops.As());
      for (size_t i = 0; i < count; ++i, row += word_count) {
        row[word] = tops.words[i];
        std::fill(row + word + 1, row + word_count, 0 - (tops.words[i] >> 63));
      }
    });
    for (const NodePtr& part : lower_) {
      --word;
      row = words;
      part->Visit(reads, rows, [&](const void* values, size_t count) {
        for (size_t i = 0; i < count; ++i, row += word_count) {
          row[word] = static_cast<const uint64_t*>(values)[i];
        }
      });
    }
    out.ApplyValidity(valid);
  }

  NodePtr top_;
  std::vector<NodePtr> lower_;
};

NodePtr ParseTop(ArrayParser& in, const Message& metadata) {
  in.RequireType(in.type().is_decimal());
  in.Require(FromPType(metadata.Number(1)).is_signed(), "has an unsigned top part");
  return in.NextIntegers("top part", metadata.Number(1), in.length(), in.dtype().nullable);
}

}  // namespace

template <>
NodePtr Parse<"vortex.decimal_byte_parts">(ArrayParser& in) {
  const Message metadata = in.metadata();
  in.Require(metadata.Number(2) == 0, "has lower parts");
  return Widen(in.dtype(), ParseTop(in, metadata));
}

template <>
NodePtr Parse<"vortex.decimal_byte_parts.v2">(ArrayParser& in) {
  const Message metadata = in.metadata();
  NodePtr top = ParseTop(in, metadata);
  std::vector<NodePtr> lower;
  for (const uint64_t ptype : metadata.Numbers(2)) {
    in.Require(FromPType(ptype) == kNumberTypeOf<uint64_t>, "has a lower part that is not u64");
    lower.push_back(in.NextIntegers("lower part", ptype, in.length()));
  }
  in.Require(!lower.empty() && lower.size() <= kMaxLowerParts, "has a bad number of lower parts");
  return std::make_shared<WideDecimalNode>(in.dtype(), std::move(top), std::move(lower));
}

Encoded wire::DecimalParts(Encoded top, std::vector<Encoded> lower) {
  MessageWriter metadata;
  metadata.Number(1, ToPType(top.number));
  if (!lower.empty()) {
    metadata.Packed(2, std::vector<uint64_t>(lower.size(), ToPType(kNumberTypeOf<uint64_t>)));
  }
  Encoded array =
      Encoded{lower.empty() ? "vortex.decimal_byte_parts" : "vortex.decimal_byte_parts.v2",
              top.length,
              {},
              metadata.Finish()}
          .With(std::move(top));
  for (Encoded& part : lower) array.Add(std::move(part));
  return array;
}

}  // namespace wimble::vortex
