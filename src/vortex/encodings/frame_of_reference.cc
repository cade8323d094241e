// Integers as differences from a reference, with wrapping addition.
//
//   fastlanes.for      metadata: the reference, a bare scalar       children: differences
//   fastlanes.for.v2   1 rows skipped in the first block            children: differences, and a
//                                                                   reference for each block

#include "vortex/encodings/patches.h"
#include "vortex/registry.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

class ReferenceNode final : public NumberNode {
 public:
  ReferenceNode(NodePtr differences, uint64_t reference)
      : NumberNode(differences->dtype(), differences->length()),
        differences_(std::move(differences)),
        reference_(reference) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    Block scratch;
    return VisitUnsigned(number().width, [&]<class T>(T) {
      return differences_->Visit(reads, rows, [&](const void* block, size_t count) {
        const auto reference = static_cast<T>(reference_);
        const auto* differences = static_cast<const T*>(block);
        T* sums = visit.Place<T>(count, scratch);
        for (size_t i = 0; i < count; ++i) sums[i] = differences[i] + reference;
        visit(sums, count);
      });
    });
  }

  NodePtr differences_;
  uint64_t reference_;
};

class BlockReferenceNode final : public NumberNode {
 public:
  BlockReferenceNode(NodePtr differences, NodePtr references, uint64_t offset)
      : NumberNode(differences->dtype(), differences->length()),
        differences_(std::move(differences)),
        references_(std::move(references)),
        offset_(offset) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    const RowRange bounds = rows.Plus(offset_).bounds();
    const RowRange blocks{bounds.begin / kBlockRows, CeilDiv(bounds.end, kBlockRows)};
    const Vec<uint64_t> references = ReadIndices(reads, *references_, blocks);
    const Rows local = rows.Plus(offset_).Minus(blocks.begin * kBlockRows);
    Block sums;
    uint64_t done = 0;
    return VisitUnsigned(number().width, [&]<class T>(T) {
      return differences_->Visit(reads, rows, [&](const void* block, size_t count) {
        const auto* differences = static_cast<const T*>(block);
        for (size_t i = 0; i < count; ++i, ++done) {
          sums.As<T>()[i] = differences[i] + references[local[done] / kBlockRows];
        }
        visit(sums.As(), count);
      });
    });
  }

  NodePtr differences_;
  NodePtr references_;
  uint64_t offset_;
};

}  // namespace

NodePtr AddToIntegers(NodePtr integers, uint64_t addend) {
  if (NodePtr folded = integers->Plus(addend)) return folded;
  return std::make_shared<ReferenceNode>(std::move(integers), addend);
}

template <>
NodePtr Parse<"fastlanes.for">(ArrayParser& in) {
  in.RequireIntegers();
  const auto reference = static_cast<uint64_t>(ParseIntegerScalar(in.raw_metadata()));
  return AddToIntegers(in.NextChild("differences", in.dtype(), in.length()), reference);
}

template <>
NodePtr Parse<"fastlanes.for.v2">(ArrayParser& in) {
  in.RequireIntegers();
  const uint64_t offset = in.metadata().Number(1);
  in.Require(offset < kBlockRows, "skips more than a block");
  NodePtr differences = in.NextChild("differences", in.dtype(), in.length());
  NodePtr references = in.NextChild("references", in.dtype().NonNullable(),
                                    CeilDiv(offset + in.length(), kBlockRows));
  return std::make_shared<BlockReferenceNode>(std::move(differences), std::move(references),
                                              offset);
}

Encoded wire::FrameOfReference(Int128 reference, Encoded differences) {
  return Encoded{"fastlanes.for", differences.length, differences.number,
                 SerializeIntegerScalar(differences.number, reference)}
      .With(std::move(differences));
}

}  // namespace wimble::vortex
