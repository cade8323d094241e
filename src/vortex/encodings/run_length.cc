// FastLanes run-length encoding: each block of 1,024 rows has its own stretch of the values, and
// each row an index into that. Nulls are on the indices, and may hide any number.
//
//   metadata   1 count of values   2 count and 3 ptype of the indices (whole blocks)
//              4 count and 5 ptype of the block offsets   6 rows skipped
//   children   values, indices, block offsets (the first stands for value 0)

#include "nodes/selection.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class RunLengthNode final : public IndirectNode {
 public:
  RunLengthNode(DType dtype, uint64_t length, NodePtr values, NodePtr indices,
                NodePtr block_offsets, uint64_t offset)
      : IndirectNode(std::move(dtype), length, std::move(values)),
        indices_(std::move(indices)),
        block_offsets_(std::move(block_offsets)),
        offset_(offset) {}

 private:
  Indirection Resolve(ReadSet& reads, const Rows& rows, Validity& valid) const override {
    const Rows wanted = rows.Plus(offset_);
    const Vec<uint64_t> starts =
        ReadIndices(reads, *block_offsets_, RowRange{0, CeilDiv(wanted.bounds().end, kBlockRows)});
    Vec<uint64_t> positions(reads.memory(), rows.size());
    uint64_t done = 0;
    valid = VisitUnsigned(indices_->number().width, [&]<class Index>(Index) {
      return indices_->Visit(reads, wanted, [&](const void* block, size_t count) {
        for (const Index index : std::span(static_cast<const Index*>(block), count)) {
          positions[done] = starts[wanted[done] / kBlockRows] - starts[0] + index;
          ++done;
        }
      });
    });
    return Deduplicate(positions, valid, values().length(), reads.memory());
  }

  NodePtr indices_;
  NodePtr block_offsets_;
  uint64_t offset_;
};

}  // namespace

template <>
NodePtr Parse<"fastlanes.rle">(ArrayParser& in) {
  in.RequireNumbers();
  const Message metadata = in.metadata();
  const uint64_t offset = metadata.Number(6);
  NodePtr values = in.NextChild("values", in.dtype().NonNullable(), metadata.Number(1));
  NodePtr indices =
      in.NextIntegers("indices", metadata.Number(3), metadata.Number(2), in.dtype().nullable);
  NodePtr block_offsets = in.NextIntegers("block offsets", metadata.Number(5), metadata.Number(4));
  in.Require(ByteRange{offset, in.length()}.FitsIn(indices->length()) &&
                 block_offsets->length() >= CeilDiv(offset + in.length(), kBlockRows),
             "has too few blocks");
  return std::make_shared<RunLengthNode>(in.dtype(), in.length(), std::move(values),
                                         std::move(indices), std::move(block_offsets), offset);
}

Encoded wire::RunLength(uint64_t length, Encoded values, Encoded indices, Encoded block_offsets) {
  return Encoded{"fastlanes.rle", length, values.number,
                 MessageWriter()
                     .Number(1, values.length)
                     .Number(2, indices.length)
                     .Number(3, ToPType(indices.number))
                     .Number(4, block_offsets.length)
                     .Number(5, ToPType(block_offsets.number))
                     .Finish()}
      .With(std::move(values), std::move(indices), std::move(block_offsets));
}

}  // namespace wimble::vortex
