// Numbers side by side.
//
//   vortex.primitive   no metadata
//   vortex.decimal     1 log2 of the width in bytes, which need not be what the precision asks for
//   buffer             the values
//   children           [validity]

#include "array/flat_builders.h"
#include "kernels/values.h"
#include "vortex/encodings/composites.h"
#include "vortex/encodings/extents.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

class PrimitiveNode final : public Node {
 public:
  PrimitiveNode(const DType& dtype, uint64_t length, NumberType stored, SegmentBuffer values)
      : Node(dtype.NonNullable(), length), stored_(stored), values_(std::move(values)) {}

 private:
  // Visits the rows in stretches of any length. A read is kept small enough to stay in the cache.
  void ForEachStretch(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    constexpr uint64_t kLargestRead = uint64_t{256} << 10;
    ForEachCluster(rows, kGapWorthReading / stored_.width, [&](Rows rest) {
      while (!rest.empty()) {
        VisitStretch(reads, rest.PopBelow(rest[0] + kLargestRead / stored_.width), visit);
      }
    });
  }

  void VisitStretch(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    const size_t width = stored_.width;
    const Buffer bytes = values_.Get(reads, {rows[0] * width, rows.bounds().size() * width},
                                     std::min(width, sizeof(uint64_t)));
    if (rows.is_range()) return visit(bytes.data(), rows.size());
    const Vec<uint32_t> picks = rows.Minus(rows[0]).ToPicks(reads.memory());
    const Buffer picked = reads.memory().Allocate(picks.size() * width);
    Kernels<ValueKernels>().pick(width, bytes.data(), picks.data(), picks.size(), picked.Mutable());
    visit(picked.data(), picks.size());
  }

  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      out.As<FixedBuilder>().AppendIntegers(stored_, values, count);
    });
  }

  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      VisitInBlocks(static_cast<const uint8_t*>(values), stored_.width, count, visit);
    });
    return std::nullopt;
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    if (std::holds_alternative<Opaque>(predicate.test)) return false;
    ForEachStretch(reads, rows, [&](const void* values, size_t count) {
      EvaluateNumbers(predicate, stored_, values, count, out);
    });
    return true;
  }

  NumberType stored_;
  SegmentBuffer values_;
};

NodePtr ParseValues(ArrayParser& in, NumberType stored) {
  auto node = std::make_shared<PrimitiveNode>(in.dtype(), in.length(), stored,
                                              in.NextBuffer(in.length() * stored.width));
  return WithValidity(std::move(node), in.NextValidity());
}

}  // namespace

template <>
NodePtr Parse<"vortex.primitive">(ArrayParser& in) {
  return ParseValues(in, in.RequireNumbers());
}

template <>
NodePtr Parse<"vortex.decimal">(ArrayParser& in) {
  in.RequireType(in.type().is_decimal());
  const uint64_t width_log2 = in.metadata().Number(1);
  in.Require(width_log2 <= 5, "has an unknown width");
  return ParseValues(in, {NumberKind::kSigned, static_cast<uint8_t>(1 << width_log2)});
}

Encoded wire::Primitive(NumberType number, Buffer values, ValidityChild validity) {
  const uint64_t length = values.size() / number.width;
  return Encoded{"vortex.primitive", length, number, "", {{std::move(values), number.width}}}.With(
      std::move(validity));
}

Encoded wire::Decimal(size_t width, Buffer values, ValidityChild validity) {
  const uint64_t length = values.size() / width;
  const auto alignment = static_cast<uint32_t>(std::min(width, sizeof(Int128)));
  return Encoded{"vortex.decimal",
                 length,
                 {},
                 MessageWriter().Number(1, std::countr_zero(width)).Finish(),
                 {{std::move(values), alignment}}}
      .With(std::move(validity));
}

}  // namespace wimble::vortex
