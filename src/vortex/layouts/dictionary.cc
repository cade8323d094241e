// vortex.dict: one dictionary for many chunks of codes.
//
//   metadata   1 ptype of the codes   2 codes are nullable (if absent, as the dtype is)
//   children   values, codes: the reverse of the array's order

#include <array>

#include "nodes/composites.h"
#include "vortex/layouts/layout.h"
#include "vortex/layouts/wire.h"

namespace wimble::vortex {
namespace {

class DictionaryLayout final : public WrappingLayout {
 public:
  DictionaryLayout(const LayoutParser& in, LayoutPtr values, const LayoutPtr& codes)
      : WrappingLayout(MakeDictionary(in.dtype(), codes->node(), values->node(), in.file()), codes),
        values_(std::move(values)) {}

  void Plan(const Rows& rows, ReadSet& reads) const override {
    values_->Plan(values_->node()->all_rows(), reads);
    inner().Plan(rows, reads);
  }

  Outline Describe(ReadSet& reads) const override {
    return DescribeChildren(reads, "vortex.dict",
                            {{{"values", values_.get()}, {"codes", &inner()}}});
  }

 private:
  LayoutPtr values_;
};

}  // namespace

LayoutPtr ParseDictionary(const LayoutParser& in) {
  const Message metadata(in.metadata());
  const NumberType code_type = FromPType(metadata.Number(1));
  in.Require(code_type.is_integer() && in.child_count() == 2, "is malformed");
  const bool nullable = in.field().nullable && (!metadata.Has(2) || metadata.Number(2) != 0);
  return std::make_shared<DictionaryLayout>(
      in, in.Child(0, in.field()),
      in.Child(1, {.type = MakeNumberType(code_type), .nullable = nullable}));
}

LayoutSpec wire::DictionaryLayout(LayoutSpec values, LayoutSpec codes, NumberType code_type) {
  LayoutSpec layout{"vortex.dict", codes.row_count,
                    MessageWriter().Number(1, ToPType(code_type)).Present(2, 0).Finish()};
  layout.children.push_back(std::move(values));
  layout.children.push_back(std::move(codes));
  return layout;
}

}  // namespace wimble::vortex
