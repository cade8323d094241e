#include "vortex/stored_tree.h"

#include "vortex/flatbuffer.h"

namespace wimble::vortex {
namespace {

StoredTree LayoutTree(const Footer& footer, const fb::Layout& layout, const DType& dtype) {
  StoredTree tree{
      .id = footer.layout_ids[layout.id()], .dtype = dtype, .length = layout.row_count()};
  const uint32_t count = SizeOf(layout.children());
  const auto add_next = [&](std::string_view role, const DType& own) {
    const fb::Layout& child = *layout.children()->Get(tree.children.size());
    tree.children.emplace_back(LayoutTree(footer, child, own)).role = role;
  };
  if (tree.id == "vortex.zoned" || tree.id == "vortex.stats") {
    return LayoutTree(footer, *layout.children()->Get(0), dtype);
  }
  if (tree.id == "vortex.flat") {
    tree.segment = footer.segments[layout.segments()->Get(0)];
  } else if (tree.id == "vortex.chunked") {
    while (tree.children.size() < count) add_next("chunk", dtype);
  } else if (tree.id == "vortex.struct") {
    if (count > dtype.type->children.size()) add_next("validity", {MakeType(TypeId::kBool)});
    for (const Field& field : dtype.type->children) add_next(field.name, DType::Of(field));
  } else if (tree.id == "vortex.dict") {
    const Message metadata(BytesOf(layout.metadata()));
    const bool nullable = dtype.nullable && (!metadata.Has(2) || metadata.Number(2) != 0);
    add_next("values", dtype);
    add_next("codes", DType::Of(FromPType(metadata.Number(1)), nullable));
  }
  return tree;
}

}  // namespace

const StoredTree* StoredTree::Find(std::string_view child_role) const {
  for (const StoredTree& child : children) {
    if (child.role == child_role) return &child;
  }
  return nullptr;
}

std::optional<StoredTree> ColumnTree(const Reader& reader, size_t column) {
  reader.ColumnLayout(column);  // Checks all that is relied on here.
  const Footer& footer = reader.footer();
  const Field& root = footer.dtype;
  if (root.type->id != TypeId::kStruct) return LayoutTree(footer, *footer.layout, DType::Of(root));
  if (root.nullable || !root.metadata.empty() ||
      footer.layout_ids[footer.layout->id()] != "vortex.struct") {
    return std::nullopt;
  }
  return LayoutTree(footer, *footer.layout->children()->Get(column),
                    DType::Of(root.type->children[column]));
}

}  // namespace wimble::vortex
