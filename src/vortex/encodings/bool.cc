// Booleans.
//
//   vortex.bool       1 bits skipped (below 8)     buffer: a bit a row, low bit first
//   vortex.bytebool   no metadata                  buffer: a byte a row
//   children          [validity]

#include "array/flat_builders.h"
#include "vortex/encodings/composites.h"
#include "vortex/encodings/extents.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

class BoolNode final : public Node {
 public:
  BoolNode(const DType& dtype, uint64_t length, uint64_t offset, SegmentBuffer bits)
      : Node(dtype.NonNullable(), length), offset_(offset), bits_(std::move(bits)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Bitmap& to = out.As<BoolBuilder>().bits();
    ForEachCluster(rows.Plus(offset_), 8 * kGapWorthReading, [&](const Rows& cluster) {
      const uint64_t first = cluster[0] / 8;
      const Buffer bytes = bits_.Get(reads, {first, CeilDiv(cluster.bounds().end, 8) - first});
      const Rows local = cluster.Minus(8 * first);
      if (local.is_range()) return to.Append(bytes.data(), local[0], local.size());
      to.AppendPicked(bytes.data(), local.ToPicks(reads.memory()));
    });
  }

  uint64_t offset_;
  SegmentBuffer bits_;
};

class ByteBoolNode final : public Node {
 public:
  ByteBoolNode(const DType& dtype, SegmentBuffer bytes)
      : Node(dtype.NonNullable(), bytes.size()), bytes_(std::move(bytes)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Bitmap& to = out.As<BoolBuilder>().bits();
    ForEachCluster(rows, kGapWorthReading, [&](const Rows& cluster) {
      const Buffer bytes = bytes_.Get(reads, {cluster[0], cluster.bounds().size()});
      for (uint64_t i = 0; i < cluster.size(); ++i)
        to.Push(bytes.data()[cluster[i] - cluster[0]] != 0);
    });
  }

  SegmentBuffer bytes_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.bool">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kBool);
  const uint64_t offset = in.metadata().Number(1);
  SegmentBuffer bits = in.NextBuffer();
  in.Require(offset < 8 && offset + in.length() <= 8 * bits.size(), "has too few bits");
  auto node = std::make_shared<BoolNode>(in.dtype(), in.length(), offset, std::move(bits));
  return WithValidity(std::move(node), in.NextValidity());
}

template <>
NodePtr Parse<"vortex.bytebool">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kBool);
  auto node = std::make_shared<ByteBoolNode>(in.dtype(), in.NextBuffer(in.length()));
  return WithValidity(std::move(node), in.NextValidity());
}

Encoded wire::Bool(Buffer bits, uint64_t length, ValidityChild validity) {
  return Encoded{"vortex.bool", length, {}, "", {{std::move(bits)}}}.With(std::move(validity));
}

}  // namespace wimble::vortex
