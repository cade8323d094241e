// Lists whose elements lie in row order.
//
//   vortex.list              1 count of elements   2 ptype of the offsets
//     children               elements, offsets (a row more; the first may be above 0), [validity]
//   vortex.fixed_size_list   no metadata
//     children               elements (rows x size), [validity]

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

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
  NodePtr node = MakeFixedSizeList(in.dtype(), in.length(), std::move(elements));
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
