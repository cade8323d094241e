// From version 2.1 only leaves have columns, and each repeats in its levels what its ancestors
// hold.
//
// Structs and fixed-size lists of structs are put together from nodes, and take their nulls from
// one leaf. An outermost list is one node, in which the first leaf beneath each parent builds it.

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
    nodes::RowList spread(reads.memory());
    for (uint64_t i = 0; stride != 1 && i < rows.size(); ++i) spread.Push(rows[i] * stride);
    leaf_->ForEachPage(reads, stride == 1 ? rows : spread.rows(),
                       [&](const PageNode& page, const Rows& own) {
                         if (!page.layers().MayBeNull(layer_))
                           return valid.AppendSame(true, own.size());
                         Levels levels(reads.memory());
                         page.ReadEntries(reads, own, levels, nullptr);
                         valid.Append(page.layers().ValidityOf(layer_, levels));
                       });
  }

  LeafPtr leaf_;
  size_t layer_;
};

// Lists and structs have these. A list's only child is its elements.
Builder& ChildOf(Builder& parent, size_t index) {
  return parent.type()->id == TypeId::kStruct ? parent.As<StructBuilder>().field(index)
                                              : parent.As<ListBuilder>().elements();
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
    ReadBranch(reads, rows, root_, out, unbuilt);
  }

  bool AddReads(ReadSet& reads, const Rows& rows) const override {
    bool missing = false;
    for (const auto& column : columns_) missing |= column->Plan(reads, rows);
    return missing;
  }

  // `unbuilt` holds the ancestors, outermost first, that no leaf has built yet.
  static void ReadBranch(ReadSet& reads, const Rows& rows, const Branch& branch, Builder& out,
                         std::vector<Builder*>& unbuilt) {
    if (branch.leaf) {
      branch.leaf->ForEachPage(reads, rows, [&](const PageNode& page, const Rows& own) {
        const Levels levels = page.ReadLeaf(reads, own, out);
        for (size_t i = 0; i < unbuilt.size(); ++i) {
          page.layers().AppendParents(unbuilt.size() - i, levels, *unbuilt[i]);
        }
      });
      return unbuilt.clear();
    }
    unbuilt.push_back(&out);
    for (size_t i = 0; i < branch.children.size(); ++i) {
      if (branch.children[i].is_missing()) continue;
      ReadBranch(reads, rows, branch.children[i], ChildOf(out, i), unbuilt);
    }
    if (out.type()->id != TypeId::kStruct) return;
    for (size_t i = 0; i < branch.children.size(); ++i) {
      Builder& field = ChildOf(out, i);
      if (branch.children[i].is_missing()) field.AppendNulls(out.length() - field.length());
      if (field.length() != out.length()) throw CorruptError("a struct's fields differ in length");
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
    auto leaf = std::make_shared<LeafColumn>(container_.file(), PlainType(field.arrow.type),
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
    ++fixed_lists_;
    FieldTree items = Parse(field.children[0], CheckedMultiply(length, type->size));
    --fixed_lists_;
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
    if (fixed_lists_ != 0 || shape == Shape::kFixedList) {
      throw UnsupportedError("a fixed-size list of structs cannot be read in or around a list");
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
  size_t fixed_lists_ = 0;       // Among the ancestors.
};

}  // namespace

FieldTree ParseStructuralField(const Container& container, const SchemaField& field,
                               uint64_t length) {
  return TreeParser(container).Parse(field, length);
}

}  // namespace wimble::lance
