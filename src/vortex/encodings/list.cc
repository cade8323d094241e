// Lists whose elements lie in row order.
//
//   vortex.list              1 count of elements   2 ptype of the offsets
//     children               elements, offsets (a row more; the first may be above 0), [validity]
//   vortex.fixed_size_list   no metadata
//     children               elements (rows x size), [validity]

#include "array/nested_builders.h"
#include "vortex/encodings/composites.h"
#include "vortex/encodings/extents.h"
#include "vortex/encodings/registry.h"
#include "vortex/encodings/wire.h"

namespace wimble::vortex {
namespace {

class ListNode final : public Node {
 public:
  ListNode(const DType& dtype, NodePtr elements, NodePtr offsets)
      : Node(dtype.NonNullable(), offsets->length() - 1),
        elements_(std::move(elements)),
        offsets_(std::move(offsets)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    auto& lists = out.As<ListBuilder>();
    if (rows.is_range()) {
      const Vec<uint64_t> offsets =
          ReadOffsets(reads, *offsets_, rows.bounds(), elements_->length());
      lists.AppendLists(offsets);
      return ReadExtentsOf(reads, *elements_, {{{offsets[0], offsets.back()}}}, lists.elements());
    }
    const Vec<RowRange> extents = ReadExtents(reads, *offsets_, rows, elements_->length());
    lists.AppendLists(extents);
    ReadExtentsOf(reads, *elements_, extents, lists.elements());
  }

  NodePtr elements_;
  NodePtr offsets_;
};

class FixedSizeListNode final : public Node {
 public:
  FixedSizeListNode(const DType& dtype, uint64_t length, NodePtr elements)
      : Node(dtype.NonNullable(), length), elements_(std::move(elements)) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    auto& lists = out.As<FixedListBuilder>();
    const uint64_t size = dtype().type->size;
    const uint64_t rows_each = rows.is_range() ? rows.size() : 1;
    Vec<RowRange> extents(reads.memory(), rows.size() / rows_each);
    for (size_t i = 0; i < extents.size(); ++i) {
      extents[i] = {rows[i] * size, (rows[i] + rows_each) * size};
    }
    ReadExtentsOf(reads, *elements_, extents, lists.elements());
    lists.AddRows(rows.size());
  }

  NodePtr elements_;
};

}  // namespace

NodePtr MakeList(DType dtype, NodePtr elements, NodePtr offsets) {
  return std::make_shared<ListNode>(std::move(dtype), std::move(elements), std::move(offsets));
}

template <>
NodePtr Parse<"vortex.list">(ArrayParser& in) {
  in.RequireType(in.type().shape() == Shape::kList);
  const Message metadata = in.metadata();
  NodePtr elements = in.NextChild("elements", DType::Of(in.type().children[0]), metadata.Number(1));
  NodePtr offsets = in.NextIntegers("offsets", metadata.Number(2), in.length() + 1);
  return WithValidity(MakeList(in.dtype(), std::move(elements), std::move(offsets)),
                      in.NextValidity());
}

template <>
NodePtr Parse<"vortex.fixed_size_list">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kFixedSizeList);
  NodePtr elements = in.NextChild("elements", DType::Of(in.type().children[0]),
                                  CheckedMultiply(in.length(), in.type().size));
  auto node = std::make_shared<FixedSizeListNode>(in.dtype(), in.length(), std::move(elements));
  return WithValidity(std::move(node), in.NextValidity());
}

Encoded wire::List(Encoded elements, Encoded offsets, ValidityChild validity) {
  return Encoded{
      "vortex.list",
      offsets.length - 1,
      {},
      MessageWriter().Number(1, elements.length).Number(2, ToPType(offsets.number)).Finish()}
      .With(std::move(elements), std::move(offsets), std::move(validity));
}

Encoded wire::FixedSizeList(uint64_t length, Encoded elements, ValidityChild validity) {
  return Encoded{"vortex.fixed_size_list", length}.With(std::move(elements), std::move(validity));
}

}  // namespace wimble::vortex
