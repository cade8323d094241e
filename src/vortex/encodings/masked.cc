// Validity is a child of non-nullable booleans, true where the row is not null. Most encodings may
// end with one, and vortex.masked adds one to any other.
//
//   children   values, [validity]

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.masked">(ArrayParser& in) {
  NodePtr values = in.NextChild("values", in.dtype().NonNullable(), in.length());
  return WithValidity(std::move(values), in.NextValidity());
}

Encoded wire::Masked(Encoded non_nullable, ValidityChild validity) {
  return Encoded{"vortex.masked", non_nullable.length, non_nullable.number}.With(
      std::move(non_nullable), std::move(validity));
}

}  // namespace wimble::vortex
