// vortex.list: a list's parts, each with a layout of its own. It is in no edition.
//
//   metadata   1 ptype of the offsets
//   children   elements, offsets (a row more), and validity if the dtype is nullable

#include "nodes/composites.h"
#include "vortex/layouts/layout.h"

namespace wimble::vortex {
namespace {

class ListLayout final : public Layout {
 public:
  ListLayout(const LayoutParser& in, LayoutPtr elements, LayoutPtr offsets, LayoutPtr validity)
      : Layout(WithValidity(MakeList(in.dtype(), elements->node(), offsets->node()),
                            validity ? validity->node() : nullptr)),
        elements_(std::move(elements)),
        offsets_(std::move(offsets)),
        validity_(std::move(validity)) {}

  void AddBoundaries(uint64_t first_row, std::vector<uint64_t>& rows) const override {
    offsets_->AddBoundaries(first_row, rows);
  }

  // Which elements are needed is not known until the offsets are decoded.
  void Plan(const Rows& rows, ReadSet& reads) const override {
    offsets_->Plan(rows, reads);
    offsets_->Plan(rows.Plus(1), reads);
    if (validity_) validity_->Plan(rows, reads);
  }

  Outline Describe(ReadSet& reads) const override {
    return DescribeChildren(reads, "vortex.list",
                            {{{"elements", elements_.get()},
                              {"offsets", offsets_.get()},
                              {"validity", validity_.get()}}});
  }

 private:
  LayoutPtr elements_;
  LayoutPtr offsets_;
  LayoutPtr validity_;
};

}  // namespace

LayoutPtr ParseList(const LayoutParser& in) {
  const NumberType offset_type = FromPType(Message(in.metadata()).Number(1));
  in.Require(in.field().type->shape() == Shape::kList && offset_type.is_integer(), "is malformed");
  const auto required = [](TypePtr type) {
    return Field{.type = std::move(type), .nullable = false};
  };
  return std::make_shared<ListLayout>(
      in, in.Child(0, in.field().type->children[0]),
      in.Child(1, required(MakeNumberType(offset_type)), in.row_count() + 1),
      in.field().nullable ? in.Child(2, required(MakeType(TypeId::kBool)), in.row_count())
                          : nullptr);
}

}  // namespace wimble::vortex
