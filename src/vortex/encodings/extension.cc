// An extension dtype's values are those of its storage, so the child stands for the array.
//
//   children   the storage

#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.ext">(ArrayParser& in) {
  return in.NextChild("storage", in.dtype(), in.length());
}

Encoded wire::Extension(Encoded storage) {
  return Encoded{"vortex.ext", storage.length, storage.number}.With(std::move(storage));
}

}  // namespace wimble::vortex
