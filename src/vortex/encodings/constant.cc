// One value in every row.
//
//   vortex.constant   buffer: the value, a scalar
//   vortex.null       nothing at all

#include "vortex/encodings/constant.h"

#include "vortex/encodings/wire.h"
#include "vortex/registry.h"
#include "vortex/scalar.h"

namespace wimble::vortex {

NodePtr ParseConstant(ArrayParser& in) {
  const Buffer scalar = in.NextBuffer().GetAll(in.reads());
  const bool is_null = IsNullScalar(scalar.bytes());
  in.Require(in.dtype().nullable || !is_null, "is null where it may not be");
  if (is_null) return MakeAllNull(in.dtype().type, in.length());
  return MakeConstant(
      in.dtype().type, in.length(),
      [bytes = std::string(AsText(scalar.bytes()))](const TypePtr& type, Memory& memory) {
        return ParseScalar(AsBytes(bytes), type, memory);
      });
}

template <>
NodePtr Parse<"vortex.constant">(ArrayParser& in) {
  return ParseConstant(in);
}

template <>
NodePtr Parse<"vortex.null">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kNull);
  return MakeAllNull(in.dtype().type, in.length());
}

Encoded wire::Null(uint64_t length) { return {"vortex.null", length}; }

Encoded wire::Constant(const Array& values, uint64_t row, uint64_t length) {
  return {"vortex.constant",
          length,
          values.type->number().value_or(NumberType{}),
          "",
          {{Buffer::Own(SerializeScalar(values, row))}}};
}

}  // namespace wimble::vortex
