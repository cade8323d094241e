// Parquet's Variant: a value of any shape, as two strings of bytes. Some values may have been
// "shredded" out into a typed column; reading puts them back.
//
//   vortex.parquet.variant   1 has values   2 dtype of the shredded part   3 values are nullable
//     children               [validity] first, metadata, [values], [the shredded part]
//   vortex.variant           1 dtype of the shredded part
//     children               a parquet.variant, [the shredded part]

#include "vortex/encodings/composites.h"
#include "vortex/encodings/registry.h"

namespace wimble::vortex {

template <>
NodePtr Parse<"vortex.parquet.variant">(ArrayParser& in) {
  in.RequireType(in.type().id == TypeId::kStruct && in.type().children.size() == 2 &&
                 in.type().children[0].type->is_text() && in.type().children[1].type->is_text());
  const Message metadata = in.metadata();
  if (metadata.Has(2)) throw UnsupportedError("shredded variants are not supported");
  NodePtr validity = in.NextValidity(2);
  const TypePtr& binary = MakeType(TypeId::kBinaryView);
  NodePtr keys = in.NextChild("metadata", {binary}, in.length());
  NodePtr values = in.NextChild("values", {binary, metadata.Number(3) != 0}, in.length());
  return WithValidity(MakeStruct(in.dtype(), in.length(), {keys, values}), std::move(validity));
}

template <>
NodePtr Parse<"vortex.variant">(ArrayParser& in) {
  if (in.metadata().Has(1)) throw UnsupportedError("shredded variants are not supported");
  return in.NextChild("core", in.dtype(), in.length());
}

}  // namespace wimble::vortex
