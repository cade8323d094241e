// Turns a comparison with a constant into a predicate in the operand's own units.
#pragma once

#include "expr/compare.h"

namespace wimble {

// The two must have been made comparable: both floats, both exact, or both bytes.
// `constant` is not null.
NodePtr CompareWithConstant(Comparison op, NodePtr operand, const Scalar& constant, NanRule rule,
                            Memory& memory);

// What is left once the casts that change no value are removed.
NodePtr WithoutLosslessCasts(NodePtr node);

// The byte strings that begin with `prefix`.
BytesRange RangeOfPrefix(std::string prefix);

}  // namespace wimble
