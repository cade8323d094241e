// vortex.struct: a child for each field, after one for validity if the dtype is nullable.
// Release 0.36 left the validity out, and so lost the nulls.

#include "nodes/composites.h"
#include "vortex/layouts/layout.h"
#include "vortex/layouts/wire.h"

namespace wimble::vortex {
namespace {

// A field of a nullable struct.
class MaskedLayout final : public WrappingLayout {
 public:
  MaskedLayout(const LayoutPtr& field, LayoutPtr validity)
      : WrappingLayout(WithValidity(field->node(), validity->node()), field),
        validity_(std::move(validity)) {}

  static LayoutPtr Make(LayoutPtr field, const LayoutPtr& validity) {
    return field && validity ? std::make_shared<MaskedLayout>(field, validity) : field;
  }

  void Plan(const Rows& rows, ReadSet& reads) const override {
    inner().Plan(rows, reads);
    validity_->Plan(rows, reads);
  }

  LayoutPtr Child(size_t index) const override { return Make(inner().Child(index), validity_); }

  // The field's bounds still hold, but it has more nulls than it knows.
  bool has_zones() const override { return inner().has_zones(); }
  std::shared_ptr<const Zones> LoadZones(ReadSet& reads) const override {
    const auto own = inner().LoadZones(reads);
    if (!own) return nullptr;
    auto zones = std::make_shared<Zones>(*own);
    zones->null_count.reset();
    // So are some of its NaNs null, perhaps: only a count of zero is still known.
    if (zones->nan_count) {
      Bitmap is_zero(reads.memory());
      Evaluate({zones->nan_count->type, IntegerRange{0, 0}}, *zones->nan_count, is_zero,
               reads.memory());
      zones->nan_count->validity = is_zero.Finish();
    }
    return zones;
  }

 private:
  LayoutPtr validity_;
};

// A field of a struct that is stored whole.
class FieldOfLayout final : public WrappingLayout {
 public:
  FieldOfLayout(const LayoutPtr& parent, size_t index)
      : WrappingLayout(MakeFieldOf(parent->node(), index), parent) {}
};

class StructLayout final : public Layout {
 public:
  StructLayout(const LayoutParser& in, LayoutPtr validity, std::vector<LayoutPtr> fields)
      : Layout(JoinNodes(in, validity, fields)),
        validity_(std::move(validity)),
        fields_(std::move(fields)) {}

  void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const override {
    rows.push_back(first_row);
    for (const LayoutPtr& field : fields_) field->AddBoundaries(first_row, rows);
  }

  void Plan(const Rows& rows, ReadSet& reads) const override {
    if (validity_) validity_->Plan(rows, reads);
    for (const LayoutPtr& field : fields_) field->Plan(rows, reads);
  }

  LayoutPtr Child(size_t index) const override {
    return MaskedLayout::Make(fields_[index], validity_);
  }

  Outline Describe(ReadSet& reads) const override {
    std::vector<std::pair<std::string_view, const Layout*>> children{{"validity", validity_.get()}};
    for (size_t i = 0; i < fields_.size(); ++i) {
      children.emplace_back(node()->dtype().type->children[i].name, fields_[i].get());
    }
    return DescribeChildren(reads, "vortex.struct", children);
  }

 private:
  static NodePtr JoinNodes(const LayoutParser& in, const LayoutPtr& validity,
                           std::span<const LayoutPtr> fields) {
    std::vector<NodePtr> nodes;
    for (const LayoutPtr& field : fields) nodes.push_back(field->node());
    return WithValidity(MakeStruct(in.dtype(), in.row_count(), std::move(nodes)),
                        validity ? validity->node() : nullptr);
  }

  LayoutPtr validity_;
  std::vector<LayoutPtr> fields_;
};

LayoutPtr ParseValidity(const LayoutParser& in) {
  const Type& type = *in.field().type;
  in.Require(type.id == TypeId::kStruct, "is not of a struct");
  if (in.child_count() == type.children.size()) return nullptr;
  in.Require(in.field().nullable && in.child_count() == type.children.size() + 1,
             "has the wrong number of children");
  return in.Child(0, {.type = MakeType(TypeId::kBool), .nullable = false}, in.row_count());
}

LayoutPtr ParseOwnField(const LayoutParser& in, size_t index) {
  const std::vector<Field>& fields = in.field().type->children;
  return in.Child(in.child_count() - fields.size() + index, fields[index], in.row_count());
}

}  // namespace

LayoutPtr ParseStruct(const LayoutParser& in) {
  LayoutPtr validity = ParseValidity(in);
  std::vector<LayoutPtr> fields;
  for (size_t i = 0; i < in.field().type->children.size(); ++i)
    fields.push_back(ParseOwnField(in, i));
  return std::make_shared<StructLayout>(in, std::move(validity), std::move(fields));
}

LayoutPtr ParseField(const LayoutParser& in, size_t index) {
  if (in.id() == "vortex.struct") {
    const LayoutPtr validity = ParseValidity(in);
    return MaskedLayout::Make(ParseOwnField(in, index), validity);
  }
  const LayoutPtr whole = in.Parse();
  if (LayoutPtr field = whole->Child(index)) return field;
  return std::make_shared<FieldOfLayout>(whole, index);
}

LayoutSpec wire::StructLayout(uint64_t row_count, std::optional<LayoutSpec> validity,
                              std::vector<LayoutSpec> fields) {
  if (validity) fields.insert(fields.begin(), *std::move(validity));
  return {.id = "vortex.struct", .row_count = row_count, .children = std::move(fields)};
}

}  // namespace wimble::vortex
