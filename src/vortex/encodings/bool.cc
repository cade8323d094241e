// Booleans.
//
//   vortex.bool       1 bits skipped (below 8)     buffer: a bit a row, low bit first
//   vortex.bytebool   no metadata                  buffer: a byte a row
//   children          [validity]

#include "array/flat_builders.h"
#include "nodes/composites.h"
#include "nodes/extents.h"
#include "nodes/plain.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class ByteBoolNode final : public Node {
 public:
  ByteBoolNode(const DType& dtype, StoredBuffer bytes)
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

  StoredBuffer bytes_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.bool">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kBool);
  const uint64_t offset = in.metadata().Number(1);
  StoredBuffer bits = in.NextBuffer();
  in.Require(offset < 8 && offset + in.length() <= 8 * bits.size(), "has too few bits");
  NodePtr node = MakeBits(in.dtype(), in.length(), offset, std::move(bits));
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
