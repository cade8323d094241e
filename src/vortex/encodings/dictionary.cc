// Each row is a code: the position of its value among the distinct ones. A null may be among the
// values or on a code, where it may hide any number.
//
//   metadata   1 count of values   2 ptype of the codes   3 codes are nullable (if absent, as the
//              dtype is)
//   children   codes, values

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.dict">(ArrayParser& in) {
  const Message metadata = in.metadata();
  const bool nullable = in.dtype().nullable && (!metadata.Has(3) || metadata.Number(3) != 0);
  NodePtr codes = in.NextIntegers("codes", metadata.Number(2), in.length(), nullable);
  NodePtr values = in.NextChild("values", in.dtype(), metadata.Number(1));
  return MakeDictionary(in.dtype(), std::move(codes), std::move(values), in.file());
}

Encoded wire::Dictionary(Encoded codes, bool codes_nullable, Encoded values) {
  return Encoded{"vortex.dict", codes.length, values.number,
                 MessageWriter()
                     .Number(1, values.length)
                     .Number(2, ToPType(codes.number))
                     .Present(3, codes_nullable ? 1 : 0)
                     .Finish()}
      .With(std::move(codes), std::move(values));
}

}  // namespace wimble::vortex
