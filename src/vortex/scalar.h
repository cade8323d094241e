// A scalar is a protobuf message with one field, whose meaning depends on a dtype known from
// context.
//
//   1 null   2 bool   3 signed (zigzag)   4 unsigned   5 f32   6 f64   7 utf8
//   8 binary, or a decimal in two's complement   9 a list, struct or map: {1 repeated scalar}
//   10 the bits of an f16   11 a variant: {1 a dtype, 2 a scalar of it}
#pragma once

#include <string>

#include "array/builder.h"

namespace wimble::vortex {

bool IsNullScalar(Bytes scalar);

// The builder's type must be laid out as the scalar's stored type is.
void AppendScalar(Bytes scalar, Builder& out);
// As an array of one row.
Array ParseScalar(Bytes scalar, const TypePtr& type, Memory& memory);
// Of either signedness.
Int128 ParseIntegerScalar(Bytes scalar);

std::string SerializeScalar(const Array& array, uint64_t row);
std::string SerializeIntegerScalar(NumberType type, Int128 value);
std::string SerializeNullScalar();

}  // namespace wimble::vortex
