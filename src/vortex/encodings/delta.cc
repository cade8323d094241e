// Differences between neighbours, in FastLanes blocks that are transposed so that every lane holds
// consecutive rows and all lanes sum at once. Each lane starts from a base of its own.
//
//   metadata   1 count of deltas (whole blocks)   2 rows skipped   3 has validity
//   children   bases (one for each lane of each block), deltas, [validity]
//
// Release 0.76 kept nulls on the deltas instead; that form is refused, as later releases refuse it.

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

// Where a row lies in a transposed block.
constexpr unsigned TransposedPosition(unsigned row) {
  return row / 64 + 16 * FastLanesOrder(row / 8 % 8) + 128 * (row % 8);
}

template <class T>
void SumLanes(const T* bases, const T* deltas, T* sums) {
  constexpr size_t kLanes = kPackedWordSize / sizeof(T);
  std::array<T, kLanes> running;
  std::copy_n(bases, kLanes, running.begin());
  for (unsigned row = 0; row < 8 * sizeof(T); ++row) {
    for (size_t lane = 0; lane < kLanes; ++lane) running[lane] += deltas[RowStart(row) + lane];
    std::copy(running.begin(), running.end(), sums + RowStart(row));
  }
}

class DeltaNode final : public NumberNode {
 public:
  DeltaNode(uint64_t length, NodePtr bases, NodePtr deltas, uint64_t offset)
      : NumberNode(deltas->dtype(), length),
        bases_(std::move(bases)),
        deltas_(std::move(deltas)),
        offset_(offset) {}

 private:
  Validity DecodeBlocks(ReadSet& reads, const Rows& rows, BlockVisitor visit) const override {
    constexpr uint64_t kBlocksAtOnce = 16;
    for (Rows rest = rows.Plus(offset_); !rest.empty();) {
      const Rows window = rest.PopBelow((rest[0] / kBlockRows + kBlocksAtOnce) * kBlockRows);
      VisitUnsigned(number().width, [&]<class T>(T) { DecodeWindow<T>(reads, window, visit); });
    }
    return std::nullopt;
  }

  template <class T>
  void DecodeWindow(ReadSet& reads, const Rows& rows, BlockVisitor visit) const {
    constexpr size_t kLanes = kPackedWordSize / sizeof(T);
    const uint64_t first = rows.bounds().begin / kBlockRows;
    const uint64_t end = CeilDiv(rows.bounds().end, kBlockRows);
    const Array bases = ReadArray(reads, *bases_, RowRange{first * kLanes, end * kLanes});
    const Array deltas = ReadArray(reads, *deltas_, RowRange{first * kBlockRows, end * kBlockRows});
    Block sums;
    Block values;
    for (uint64_t block = first; block < end; ++block) {
      const Rows wanted = rows.Within({block * kBlockRows, (block + 1) * kBlockRows});
      if (wanted.empty()) continue;
      SumLanes(bases.values.As<T>() + (block - first) * kLanes,
               deltas.values.As<T>() + (block - first) * kBlockRows, sums.As<T>());
      for (size_t i = 0; i < wanted.size(); ++i) {
        values.As<T>()[i] = sums.As<T>()[TransposedPosition(wanted[i] % kBlockRows)];
      }
      visit(values.As(), wanted.size());
    }
  }

  NodePtr bases_;
  NodePtr deltas_;
  uint64_t offset_;
};

}  // namespace

template <>
NodePtr Parse<"fastlanes.delta">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const uint64_t count = metadata.Number(1);
  const uint64_t offset = metadata.Number(2);
  in.Require(count % kBlockRows == 0 && ByteRange{offset, in.length()}.FitsIn(count),
             "has too few deltas");
  const DType dtype = in.dtype().NonNullable();
  NodePtr bases = in.NextChild("bases", dtype, count / in.RequireIntegers().bits());
  NodePtr deltas = in.NextChild("deltas", dtype, count);
  return WithValidity(
      std::make_shared<DeltaNode>(in.length(), std::move(bases), std::move(deltas), offset),
      metadata.Number(3) != 0 ? in.NextValidity() : nullptr);
}

Encoded wire::Delta(uint64_t length, Encoded bases, Encoded deltas, ValidityChild validity) {
  return Encoded{"fastlanes.delta", length, deltas.number,
                 MessageWriter().Number(1, deltas.length).Number(3, validity ? 1 : 0).Finish()}
      .With(std::move(bases), std::move(deltas), std::move(validity));
}

}  // namespace wimble::vortex
