// Strings end to end, with offsets. Bytes under a null row are arbitrary.
//
//   metadata   1 ptype of the offsets
//   buffer     the text
//   children   offsets (a row more; the first may be above 0), [validity]

#include "nodes/varbin.h"
#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.varbin">(ArrayParser& in) {
  in.RequireType(in.type().is_text());
  NodePtr offsets = in.NextIntegers("offsets", in.metadata().Number(1), in.length() + 1);
  return std::make_shared<VarBinNode>(in.dtype(), in.NextBuffer(), std::move(offsets),
                                      in.NextValidity());
}

Encoded wire::VarBin(Buffer text, Encoded offsets, ValidityChild validity) {
  return Encoded{"vortex.varbin",
                 offsets.length - 1,
                 {},
                 MessageWriter().Number(1, ToPType(offsets.number)).Finish(),
                 {{std::move(text)}}}
      .With(std::move(offsets), std::move(validity));
}

}  // namespace wimble::vortex
