// From version 2.1 only leaves have columns, and each repeats in its levels what its ancestors
// hold.
//
// Structs and fixed-size lists of structs are put together from nodes, and take their nulls from
// one leaf. An outermost list is one node, in which the first leaf beneath each parent builds it.
// A leaf's column has a row for each element of the fixed-size lists of structs above it.

#include "array/nested_builders.h"
#include "lance/read/paged_column.h"
#include "nodes/selection.h"

namespace wimble::lance {
namespace {

using nodes::NodePtr;

class LeafColumn final : public PagedColumn {
 public:
  LeafColumn(const DataFile& file, TypePtr type, std::vector<Page> pages, Nesting nesting)
      : PagedColumn(file, std::move(type), std::move(pages)), nesting_(std::move(nesting)) {}

  const Nesting& nesting() const { return nesting_; }

  void ForEachPage(ReadSet& reads, const Rows& rows,
                   FunctionRef<void(const PageNode&, const Rows&)> visit) const {
    index().ForEach(rows, [&](size_t page, const Rows& own) {
      visit(static_cast<const PageNode&>(*Chunk(reads, page)), own);
    });
  }

 private:
  LoadedPage Load(ReadSet& reads, size_t page) const override {
    return LoadPage({file(), pages()[page], dtype().type, nesting_, reads}, pages()[page].encoding);
  }

  bool PlanLoading(ReadSet& reads, size_t page) const override {
    return PlanLoadingPage(file(), pages()[page], reads);
  }

  Nesting nesting_;
};

using LeafPtr = std::shared_ptr<const LeafColumn>;

// The `count` rows from each of `rows` times `stride`.
nodes::RowList Spread(const Rows& rows, uint64_t stride, uint64_t count, Memory& memory) {
  if (rows.is_range() && count == stride) {
    return nodes::RowList(memory, {rows[0] * stride, rows.bounds().end * stride});
  }
  nodes::RowList spread(memory);
  for (uint64_t i = 0; i < rows.size(); ++i)
    spread.Push({rows[i] * stride, rows[i] * stride + count});
  return spread;
}

// The validity of a parent outside any list, which is `depth` below its top-level field. Within
// fixed-size lists, a leaf has several rows for each of the parent's.
class PresenceNode final : public nodes::Node {
 public:
  PresenceNode(LeafPtr leaf, size_t depth, uint64_t length)
      : Node({MakeType(TypeId::kBool)}, length),
        leaf_(std::move(leaf)),
        layer_(leaf_->nesting().size() - 1 - depth) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    Bitmap& valid = out.As<BoolBuilder>().bits();
    const uint64_t stride = leaf_->length() / length();
    if (stride == 0) return valid.AppendSame(true, rows.size());
    const nodes::RowList firsts = Spread(rows, stride, 1, reads.memory());
    leaf_->ForEachPage(reads, firsts.rows(), [&](const PageNode& page, const Rows& own) {
      if (!page.layers().MayBeNull(layer_)) return valid.AppendSame(true, own.size());
      page.ReadValidity(reads, own, layer_, valid);
    });
  }

  LeafPtr leaf_;
  size_t layer_;
};

// A list's only child is its elements.
Builder& ChildOf(Builder& parent, size_t index) {
  const Shape shape = parent.type()->shape();
  if (shape == Shape::kStruct) return parent.As<StructBuilder>().field(index);
  if (shape == Shape::kList) return parent.As<ListBuilder>().elements();
  return parent.As<FixedListBuilder>().elements();
}

// A field at or beneath an outermost list. It has a leaf or children, unless the file lacks it.
struct Branch {
  LeafPtr leaf;
  std::vector<Branch> children;

  bool is_missing() const { return !leaf && children.empty(); }
};

class ListTreeNode final : public nodes::Node {
 public:
  ListTreeNode(const FieldTree& tree, TypePtr type, uint64_t length, Branch root)
      : Node({std::move(type), true}, length), root_(std::move(root)), columns_(tree.columns) {}

 private:
  void Decode(ReadSet& reads, const Rows& rows, Builder& out) const override {
    std::vector<Builder*> unbuilt;
    const uint64_t expected = out.length() + rows.size();
    ReadBranch(reads, rows, root_, out, unbuilt);
    if (out.length() != expected) throw CorruptError("a page's levels do not match its rows");
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    bool missing = false;
    for (const auto& column : columns_)
      missing |= column->Plan(reads, RowsOf(*column, rows, reads).rows());
    return missing;
  }

  nodes::RowList RowsOf(const Node& leaf, const Rows& rows, const ReadSet& reads) const {
    const uint64_t stride = leaf.length() / length();
    return Spread(rows, stride, stride, reads.memory());
  }

  // `unbuilt` holds the ancestors, outermost first, that no leaf has built yet.
  void ReadBranch(ReadSet& reads, const Rows& rows, const Branch& branch, Builder& out,
                  std::vector<Builder*>& unbuilt) const {
    if (branch.leaf) {
      const nodes::RowList of_leaf = RowsOf(*branch.leaf, rows, reads);
      branch.leaf->ForEachPage(reads, of_leaf.rows(), [&](const PageNode& page, const Rows& own) {
        Levels levels = page.ReadLeaf(reads, own, out);
        for (size_t layer = 1; layer <= unbuilt.size(); ++layer) {
          page.layers().AppendParents(layer, levels, *unbuilt[unbuilt.size() - layer]);
        }
      });
      return unbuilt.clear();
    }
    unbuilt.push_back(&out);
    for (size_t i = 0; i < branch.children.size(); ++i) {
      if (branch.children[i].is_missing()) continue;
      ReadBranch(reads, rows, branch.children[i], ChildOf(out, i), unbuilt);
    }
    const Type& type = *out.type();
    if (type.shape() == Shape::kList) return;
    const uint64_t count =
        CheckedMultiply(out.length(), type.id == TypeId::kStruct ? 1 : type.size);
    for (size_t i = 0; i < branch.children.size(); ++i) {
      Builder& child = ChildOf(out, i);
      if (branch.children[i].is_missing()) child.AppendNulls(count - child.length());
      if (child.length() != count)
        throw CorruptError("the leaves of a field differ in their levels");
    }
  }

  Branch root_;
  std::vector<std::shared_ptr<const PagedColumn>> columns_;
};

bool HasAnyColumn(const SchemaField& field) {
  return field.column || std::ranges::any_of(field.children, HasAnyColumn);
}

class TreeParser {
 public:
  explicit TreeParser(const Container& container) : container_(container) {}

  FieldTree Parse(const SchemaField& field, uint64_t length) {
    const TypePtr type = PlainType(field.arrow.type);
    if (!HasAnyColumn(field)) return MissingField(type, length);
    if (field.column) {
      const LeafPtr leaf = ParseLeaf(field, length);
      return {leaf, {}, {leaf}};
    }
    if (type->shape() == Shape::kList) {
      FieldTree tree;
      Branch root = ParseBranch(field, length, tree);
      tree.node = std::make_shared<ListTreeNode>(tree, type, length, std::move(root));
      return tree;
    }
    const size_t depth = ancestors_.size();
    ancestors_.push_back(false);
    FieldTree tree = type->id == TypeId::kStruct ? ParseStruct(field, type, length)
                                                 : ParseFixedList(field, type, length);
    ancestors_.pop_back();
    const auto smallest = std::ranges::min_element(tree.columns, {}, &PagedColumn::stored_bytes);
    tree.node = nodes::WithValidity(
        tree.node, std::make_shared<PresenceNode>(
                       std::static_pointer_cast<const LeafColumn>(*smallest), depth, length));
    return tree;
  }

 private:
  LeafPtr ParseLeaf(const SchemaField& field, uint64_t length) const {
    Nesting nesting{false};
    nesting.insert(nesting.end(), ancestors_.rbegin(), ancestors_.rend());
    auto leaf = std::make_shared<LeafColumn>(container_.file(), field.arrow.type,
                                             container_.ParsePages(*field.column).pages,
                                             std::move(nesting));
    CheckLength(*leaf, length);
    return leaf;
  }

  FieldTree ParseStruct(const SchemaField& field, const TypePtr& type, uint64_t length) {
    std::vector<FieldTree> fields;
    for (const SchemaField& child : field.children) fields.push_back(Parse(child, length));
    return StructOf(type, length, std::move(fields));
  }

  FieldTree ParseFixedList(const SchemaField& field, const TypePtr& type, uint64_t length) {
    FieldTree items = Parse(field.children[0], CheckedMultiply(length, type->size));
    return {nodes::MakeFixedSizeList({type}, length, items.node), {}, std::move(items.columns)};
  }

  Branch ParseBranch(const SchemaField& field, uint64_t length, FieldTree& tree) {
    Branch branch;
    if (!HasAnyColumn(field)) return branch;
    if (field.column) {
      tree.columns.push_back(branch.leaf = ParseLeaf(field, length));
      return branch;
    }
    const Shape shape = field.arrow.type->shape();
    if (shape == Shape::kFixedList) {
      length = CheckedMultiply(length, field.arrow.type->size);
      if (field.arrow.type->size == 0) {
        throw UnsupportedError("lists of {} are not supported", ToString(*field.arrow.type));
      }
    }
    ancestors_.push_back(shape == Shape::kList);
    for (const SchemaField& child : field.children) {
      branch.children.push_back(ParseBranch(child, length, tree));
    }
    ancestors_.pop_back();
    return branch;
  }

  const Container& container_;
  std::vector<bool> ancestors_;  // Whether each is a list, outermost first.
};

}  // namespace

FieldTree ParseStructuralField(const Container& container, const SchemaField& field,
                               uint64_t length) {
  return TreeParser(container).Parse(field, length);
}

}  // namespace wimble::lance
