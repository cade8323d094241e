// One value, which may be null, in every row but the patched ones.
//
//   metadata   1 patches
//   buffer     the fill value, a scalar
//   children   patches

#include "array/flat_builders.h"
#include "vortex/encodings/constant.h"
#include "vortex/encodings/patches.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class SparseNode final : public Node {
 public:
  SparseNode(DType dtype, NodePtr fill, Patches patches)
      : Node(std::move(dtype), fill->length()),
        fill_(std::move(fill)),
        patches_(std::move(patches)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const Patches::Hits hits = patches_.Find(reads, rows);
    if (hits.positions.empty()) return fill_->Read(reads, rows, out);
    if (dtype().type->id == TypeId::kBool && !dtype().nullable) {
      return DecodeBits(reads, rows, hits, out.As<BoolBuilder>());
    }
    // Value 0 is the fill, and the patches follow it.
    const auto values = MakeBuilder(out.type(), reads.memory());
    values->Reserve(1 + hits.positions.size());
    fill_->Read(reads, RowRange{0, 1}, *values);
    patches_.values().Read(reads, hits.patches.rows(), *values);
    Vec<uint32_t> picks(reads.memory(), rows.size(), 0);
    for (size_t i = 0; i < hits.positions.size(); ++i) picks[hits.positions[i]] = i + 1;
    out.AppendPicked(values->Finish(), picks);
  }

  // Validity is often sparse.
  void DecodeBits(ReadSet& reads, const Rows& rows, const Patches::Hits& hits,
                  BoolBuilder& out) const {
    const uint64_t first = out.length();
    fill_->Read(reads, rows, out);
    const Bitmap values = ReadBits(reads, patches_.values(), hits.patches.rows());
    for (size_t i = 0; i < values.size(); ++i) out.bits().Set(first + hits.positions[i], values[i]);
  }

  bool TestEncoded(ReadSet& reads, const Predicate& predicate, const Rows& rows,
                   Bitmap& out) const override {
    fill_->Test(reads, predicate, rows, out);
    patches_.Retest(reads, predicate, rows, out);
    return true;
  }

  NodePtr fill_;
  Patches patches_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.sparse">(ArrayParser& in) {
  NodePtr fill = ParseConstant(in);
  std::optional<Patches> patches = Patches::Parse(in, in.metadata(), 1, in.dtype());
  in.Require(patches.has_value(), "has no patches");
  return std::make_shared<SparseNode>(in.dtype(), std::move(fill), std::move(patches).value());
}

Encoded wire::Sparse(uint64_t length, std::string_view fill, wire::Patches patches,
                     Memory& memory) {
  Encoded array{"vortex.sparse", length, patches.values.number, "", {{memory.Copy(AsBytes(fill))}}};
  MessageWriter metadata;
  AddPatches(std::move(patches), 1, metadata, array);
  array.metadata = metadata.Finish();
  return array;
}

}  // namespace wimble::vortex
