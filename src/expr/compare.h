#pragma once

#include "expr/node.h"
#include "expr/syntax.h"

namespace wimble {

enum class Comparison : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual
};

// Under either rule the two zeros are equal.
enum class NanRule : uint8_t {
  kGreatest,   // SQL's: NaNs equal each other, and exceed infinity.
  kUnordered,  // IEEE 754's, and pyarrow's.
};

// Exact values compare exactly, whatever their units. Lists, structs and intervals can only be
// equal or not. Throws InvalidArgumentError if the types do not fit.
NodePtr Compare(Comparison op, NodePtr left, NodePtr right, Dialect dialect, Memory& memory);

// Whether `operand` equals any of `values`, in three-valued logic.
NodePtr In(NodePtr operand, std::span<const NodePtr> values, Dialect dialect, Memory& memory);

}  // namespace wimble
