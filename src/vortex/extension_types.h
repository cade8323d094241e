// The extension dtypes that we know, and their Arrow types.
//
//   vortex.date       i32 days or i64 milliseconds     metadata: a unit byte
//   vortex.time       i32 (s, ms) or i64 (us, ns)      a unit byte
//   vortex.timestamp  i64                              a unit byte, a u16 size and the zone's name
//   vortex.duration   i64                              a unit byte
//   vortex.uuid       16 non-nullable u8
//   vortex.json       utf8
//
// The units are ns, us, ms, s and days, from 0.
#pragma once

#include <optional>
#include <string>

#include "array/type.h"
#include "base/bytes.h"

namespace wimble::vortex {

// Marks a stored field whose dtype we do not know; the value says which.
inline constexpr std::string_view kUnknownDTypeKey = "wimble.unknown";

inline constexpr uint32_t kUuidSize = 16;

struct ExtensionDType {
  std::string_view id;
  Field storage;
  std::string metadata;
};

Field FromExtension(const ExtensionDType& extension);
// Nothing if the field is not stored as an extension.
std::optional<ExtensionDType> ToExtension(const Field& stored);

// The stored field of the variant dtype.
Field VariantField(bool nullable);
// Whether it is laid out as that field's type is.
bool IsVariantStorage(const Type& type);

}  // namespace wimble::vortex
