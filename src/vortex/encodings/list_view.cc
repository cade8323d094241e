// Lists that may overlap and lie in any order; and maps, which are such lists of their entries.
//
//   vortex.listview   1 count of elements   2 ptype of the offsets   3 ptype of the sizes
//     children        elements, offsets, sizes, [validity]
//   vortex.map        no metadata
//     children        the entries, a listview of {key, value} structs

#include "array/nested_builders.h"
#include "nodes/extents.h"
#include "nodes/selection.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

class ListViewNode final : public Node {
 public:
  ListViewNode(const DType& dtype, NodePtr elements, NodePtr offsets, NodePtr sizes,
               NodePtr validity)
      : Node({dtype.type, validity != nullptr}, offsets->length()),
        elements_(std::move(elements)),
        offsets_(std::move(offsets)),
        sizes_(std::move(sizes)),
        validity_(std::move(validity)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    const Vec<uint64_t> offsets = ReadIndices(reads, *offsets_, rows);
    Vec<uint64_t> sizes = ReadIndices(reads, *sizes_, rows);
    Validity valid;
    if (validity_) {
      valid = ReadBits(reads, *validity_, rows);
      valid->ForEach(false, [&](uint64_t i) { sizes[i] = 0; });
    }
    Vec<RowRange> extents(reads.memory(), rows.size());
    bool in_order = true;
    for (uint64_t i = 0, previous_end = 0; i < rows.size(); previous_end = extents[i++].end) {
      const ByteRange own{sizes[i] == 0 ? previous_end : offsets[i], sizes[i]};
      if (!own.FitsIn(elements_->length())) throw CorruptError("a list lies outside its elements");
      in_order &= own.offset >= previous_end;
      extents[i] = {own.offset, own.end()};
    }
    auto& lists = out.As<ListBuilder>();
    lists.AppendLists(extents);
    if (in_order) {
      ReadExtentsOf(reads, *elements_, extents, lists.elements());
    } else {
      ReadScattered(reads, extents, lists.elements());
    }
    out.ApplyValidity(valid);
  }

  void ReadScattered(ReadSet& reads, std::span<const RowRange> extents, Builder& out) const {
    Vec<uint64_t> positions(reads.memory());
    for (const RowRange& extent : extents) {
      uint64_t* to = positions.Extend(extent.size());
      for (uint64_t i = 0; i < extent.size(); ++i) to[i] = extent.begin + i;
    }
    ReadIndirect(reads, *elements_,
                 Deduplicate(positions, std::nullopt, elements_->length(), reads.memory()), out);
  }

  NodePtr elements_;
  NodePtr offsets_;
  NodePtr sizes_;
  NodePtr validity_;
};

}  // namespace

template <>
NodePtr Parse<"vortex.listview">(ArrayParser& in) {
  in.RequireType(in.type().shape() == Shape::kList);
  const Message metadata = in.metadata();
  NodePtr elements = in.NextChild("elements", DType::Of(in.type().children[0]), metadata.Number(1));
  NodePtr offsets = in.NextIntegers("offsets", metadata.Number(2), in.length());
  NodePtr sizes = in.NextIntegers("sizes", metadata.Number(3), in.length());
  return std::make_shared<ListViewNode>(in.dtype(), std::move(elements), std::move(offsets),
                                        std::move(sizes), in.NextValidity());
}

template <>
NodePtr Parse<"vortex.map">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kMap);
  return in.NextChild("entries", in.dtype(), in.length());
}

Encoded wire::ListView(Encoded elements, Encoded offsets, Encoded sizes, ValidityChild validity) {
  return Encoded{"vortex.listview",
                 offsets.length,
                 {},
                 MessageWriter()
                     .Number(1, elements.length)
                     .Number(2, ToPType(offsets.number))
                     .Number(3, ToPType(sizes.number))
                     .Finish()}
      .With(std::move(elements), std::move(offsets), std::move(sizes), std::move(validity));
}

Encoded wire::Map(Encoded list_view_of_entries) {
  return Encoded{"vortex.map", list_view_of_entries.length}.With(std::move(list_view_of_entries));
}

}  // namespace wimble::vortex
