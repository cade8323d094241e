// Vortex's logical types, held as Arrow fields. A stored field is one in the form that has a dtype:
//
//   null, bool, integers, floats, struct, fixed-size list, map   as they are
//   decimal                    decimal128 up to precision 38, else decimal256
//   utf8, binary               string_view, binary_view
//   list                       list
//   date, time, timestamp, duration (extensions)                 Arrow's own
//   uuid (an extension)        fixed_size_list<uint8 not null>[16], named "arrow.uuid"
//   json (an extension)        string_view, named "arrow.json"
//   variant                    struct<metadata, value>, named "arrow.parquet.variant"
//
// Serializing looks only at what the dtype keeps, so it takes any string layout or decimal width.
#pragma once

#include <string>

#include "array/type.h"
#include "base/bytes.h"
#include "nodes/dtype.h"

namespace wimble::vortex {

using nodes::DType;

inline constexpr std::string_view kUuidExtension = "arrow.uuid";
inline constexpr std::string_view kJsonExtension = "arrow.json";
inline constexpr std::string_view kVariantExtension = "arrow.parquet.variant";

// Ptypes number the primitive types: u8 to u64, i8 to i64, f16 to f64.
NumberType FromPType(uint64_t ptype);
uint32_t ToPType(NumberType number);

// The FlatBuffer form, which a file's footer holds.
Field ParseDType(Bytes flatbuffer);
std::string SerializeDType(const Field& stored);

// The protobuf form, which some arrays' metadata holds.
Field ParseDTypeMessage(Bytes message);

// Why a column of this stored field cannot be read, if its dtype is one that we do not know.
std::optional<std::string> UnknownDType(const Field& stored);

// The field that vortex-data presents for a stored one.
Field PresentedField(const Field& stored);

}  // namespace wimble::vortex
