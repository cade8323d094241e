#include "array/nested_builders.h"
#include "nodes/composites.h"
#include "nodes/extents.h"

namespace wimble::nodes {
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

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    return PlanExtents(reads, *offsets_, rows, elements_->length(),
                       [&](RowRange extent) { return elements_->Plan(reads, extent); });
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

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    const uint64_t size = dtype().type->size;
    return PlanClusters(rows, size * elements_->dtype().type->width(), [&](RowRange cluster) {
      return elements_->Plan(reads, RowRange{cluster.begin * size, cluster.end * size});
    });
  }

  NodePtr elements_;
};

}  // namespace

NodePtr MakeList(DType dtype, NodePtr elements, NodePtr offsets) {
  return std::make_shared<ListNode>(std::move(dtype), std::move(elements), std::move(offsets));
}

NodePtr MakeFixedSizeList(const DType& dtype, uint64_t length, NodePtr elements) {
  return std::make_shared<FixedSizeListNode>(dtype, length, std::move(elements));
}

}  // namespace wimble::nodes
