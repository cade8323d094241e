// Fields side by side. Under a null row their values are arbitrary.
//
//   children   [validity] first, then the fields

#include "nodes/composites.h"
#include "vortex/encodings/wire.h"
#include "vortex/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.struct">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kStruct);
  NodePtr validity = in.NextValidity(in.type().children.size());
  std::vector<NodePtr> fields;
  for (const Field& field : in.type().children) {
    fields.push_back(in.NextChild(field.name, DType::Of(field), in.length()));
  }
  return WithValidity(MakeStruct(in.dtype(), in.length(), std::move(fields)), std::move(validity));
}

Encoded wire::Struct(uint64_t length, std::vector<Encoded> fields, ValidityChild validity) {
  Encoded array = Encoded{"vortex.struct", length}.With(std::move(validity));
  for (Encoded& field : fields) array.Add(std::move(field));
  return array;
}

}  // namespace wimble::vortex
