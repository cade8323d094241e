// Numbers side by side.
//
//   vortex.primitive   no metadata
//   vortex.decimal     1 log2 of the width in bytes, which need not be what the precision asks for
//   buffer             the values
//   children           [validity]

#include "nodes/composites.h"
#include "nodes/plain.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {
namespace {

NodePtr ParseValues(ArrayParser& in, NumberType stored) {
  NodePtr node =
      MakePrimitive(in.dtype(), in.length(), stored, in.NextBuffer(in.length() * stored.width));
  return WithValidity(std::move(node), in.NextValidity());
}

}  // namespace

template <>
NodePtr Parse<"vortex.primitive">(ArrayParser& in) {
  return ParseValues(in, in.RequireNumbers());
}

template <>
NodePtr Parse<"vortex.decimal">(ArrayParser& in) {
  in.RequireType(in.type().is_decimal());
  const uint64_t width_log2 = in.metadata().Number(1);
  in.Require(width_log2 <= 5, "has an unknown width");
  return ParseValues(in, {NumberKind::kSigned, static_cast<uint8_t>(1 << width_log2)});
}

Encoded wire::Primitive(NumberType number, Buffer values, ValidityChild validity) {
  const uint64_t length = values.size() / number.width;
  return Encoded{"vortex.primitive", length, number, "", {{std::move(values), number.width}}}.With(
      std::move(validity));
}

Encoded wire::Decimal(size_t width, Buffer values, ValidityChild validity) {
  const uint64_t length = values.size() / width;
  const auto alignment = static_cast<uint32_t>(std::min(width, sizeof(Int128)));
  return Encoded{"vortex.decimal",
                 length,
                 {},
                 MessageWriter().Number(1, std::countr_zero(width)).Finish(),
                 {{std::move(values), alignment}}}
      .With(std::move(validity));
}

}  // namespace wimble::vortex
