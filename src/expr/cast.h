#pragma once

#include "expr/node.h"

namespace wimble {

// What happens to a value that the new type cannot hold as it is.
//
//                  out of range   a fraction too fine     a timestamp gaining a zone
//   kSql           throws         see docs/expressions.md is wall time there
//   kTry           is null        the same                the same
//   kArrowSafe     throws         throws                  is UTC
//   kArrowUnsafe   wraps          is cut off              is UTC
enum class CastMode : uint8_t { kSql, kTry, kArrowSafe, kArrowUnsafe };

// Returns `operand` itself if it is of the type. Throws InvalidArgumentError if no value of its
// type could be cast.
NodePtr Cast(NodePtr operand, const TypePtr& to, CastMode mode, Memory& memory);

// The rest is for the files that implement casts.

struct CastPlan {
  Kernel kernel;  // Empty if there is no such cast.
  bool may_fail = false;
  Keeps keeps = Keeps::kNothing;
};

// Between booleans, numbers and times.
CastPlan PlanNumberCast(const TypePtr& from, const TypePtr& to, CastMode mode);
// From or to strings and binaries.
CastPlan PlanTextCast(const TypePtr& from, const TypePtr& to, CastMode mode);

// Returns, for the row to be null, only in CastMode::kTry.
void FailCast(const Batch& batch, uint64_t row, CastMode mode);

// Counts an exact value in a coarser unit, rounding half away from zero.
Int256 DivideRounding(Int256 value, Int256 divisor);

}  // namespace wimble
