// vortex.chunked: children of one dtype, in row order. An empty column has none.

#include "nodes/composites.h"
#include "vortex/layouts/layout.h"
#include "vortex/layouts/wire.h"

namespace wimble::vortex {
namespace {

NodePtr JoinNodes(DType dtype, std::span<const LayoutPtr> chunks) {
  std::vector<NodePtr> nodes;
  nodes.reserve(chunks.size());
  for (const LayoutPtr& chunk : chunks) nodes.push_back(chunk->node());
  return MakeChunked(std::move(dtype), std::move(nodes));
}

class ChunkedLayout final : public Layout {
 public:
  ChunkedLayout(DType dtype, std::vector<LayoutPtr> chunks)
      : Layout(JoinNodes(std::move(dtype), chunks)), chunks_(std::move(chunks)) {
    for (const LayoutPtr& chunk : chunks_) index_.Add(chunk->row_count());
  }

  void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const override {
    for (size_t i = 0; i < chunks_.size(); ++i) {
      chunks_[i]->AddBoundaries(first_row + index_.start(i), rows);
    }
  }

  void Plan(const Rows& rows, ReadSet& reads) const override {
    index_.ForEach(rows, [&](size_t chunk, const Rows& own) { chunks_[chunk]->Plan(own, reads); });
  }

  LayoutPtr Child(size_t index) const override {
    std::vector<LayoutPtr> fields;
    for (const LayoutPtr& chunk : chunks_) {
      if (!fields.emplace_back(chunk->Child(index))) return nullptr;
    }
    const DType& parent = node()->dtype();
    const Field& field = parent.type->children[index];
    return std::make_shared<ChunkedLayout>(DType{field.type, field.nullable || parent.nullable},
                                           std::move(fields));
  }

  Outline Describe(ReadSet& reads) const override {
    std::vector<std::pair<std::string_view, const Layout*>> children;
    for (const LayoutPtr& chunk : chunks_) children.emplace_back("chunk", chunk.get());
    return DescribeChildren(reads, "vortex.chunked", children);
  }

 private:
  std::vector<LayoutPtr> chunks_;
  ChunkIndex index_;
};

}  // namespace

LayoutPtr ParseChunked(const LayoutParser& in) {
  std::vector<LayoutPtr> chunks;
  chunks.reserve(in.child_count());
  for (size_t i = 0; i < in.child_count(); ++i) chunks.push_back(in.Child(i, in.field()));
  return std::make_shared<ChunkedLayout>(in.dtype(), std::move(chunks));
}

LayoutSpec wire::ChunkedLayout(std::vector<LayoutSpec> chunks) {
  LayoutSpec layout{.id = "vortex.chunked", .children = std::move(chunks)};
  for (const LayoutSpec& chunk : layout.children) layout.row_count += chunk.row_count;
  return layout;
}

}  // namespace wimble::vortex
