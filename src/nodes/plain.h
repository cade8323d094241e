// Nodes of values that lie as they are.
#pragma once

#include <functional>

#include "nodes/node.h"
#include "nodes/stored_buffer.h"

namespace wimble::nodes {

// Numbers side by side. Decimals may be `stored` at any width.
NodePtr MakePrimitive(const DType& dtype, uint64_t length, NumberType stored, StoredBuffer values);

// Booleans, low bit first, from bit `offset`.
NodePtr MakeBits(const DType& dtype, uint64_t length, uint64_t offset, StoredBuffer bits);

// Returns one row that a builder of the type can append.
using MakeValue = std::function<Array(const TypePtr&, Memory&)>;

// The same value, which is not null, in every row.
NodePtr MakeConstant(TypePtr type, uint64_t length, MakeValue make_value);
NodePtr MakeAllNull(TypePtr type, uint64_t length);

}  // namespace wimble::nodes
