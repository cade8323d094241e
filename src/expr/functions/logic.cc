// Logic, comparisons, membership and null tests.

#include <array>
#include <cmath>

#include "expr/cast.h"
#include "expr/closed_form.h"
#include "expr/coercion.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Comparison;
using enum Dialect;

Nodes Booleans(const CallSite& site) {
  Nodes terms;
  terms.reserve(site.size());
  for (size_t i = 0; i < site.size(); ++i) terms.push_back(site.Boolean(i));
  return terms;
}

NodePtr IsValid(NodePtr operand, Memory& memory) {
  return Not(IsNull(std::move(operand), memory), memory);
}

NodePtr BindAnd(CallSite& site) { return And(Booleans(site), site.memory()); }
NodePtr BindOr(CallSite& site) { return Or(Booleans(site), site.memory()); }
NodePtr BindNot(CallSite& site) { return Not(site.Boolean(0), site.memory()); }

template <Node::Kind kKind>
NodePtr BindStrict(CallSite& site) {
  return MakeNode({kKind, MakeType(TypeId::kBool), site.name(), Booleans(site)}, site.memory());
}

template <NodePtr (*kBindAnd)(CallSite&)>
NodePtr BindAndNot(CallSite& site) {
  site.arguments[1] = Not(site.Boolean(1), site.memory());
  return kBindAnd(site);
}

NodePtr BindXor(CallSite& site) {
  return Compare(kNotEqual, site.Boolean(0), site.Boolean(1), kArrow, site.memory());
}

template <Comparison kOp>
NodePtr BindComparison(CallSite& site) {
  return Compare(kOp, site.arguments[0], site.arguments[1], site.dialect(), site.memory());
}

NodePtr BindBetween(CallSite& site) {
  Memory& memory = site.memory();
  const auto within = [&](const NodePtr& value) {
    return And({Compare(kGreaterOrEqual, value, site.arguments[1], kSql, memory),
                Compare(kLessOrEqual, value, site.arguments[2], kSql, memory)},
               memory);
  };
  return With(site.arguments[0], within, memory);
}

NodePtr BindIn(CallSite& site) {
  return In(site.arguments[0], std::span(site.arguments).subspan(1), kSql, site.memory());
}

NodePtr BindIsTrue(CallSite& site) {
  Memory& memory = site.memory();
  const auto holds = [&](const NodePtr& value) {
    return And({value, IsValid(value, memory)}, memory);
  };
  return With(site.Boolean(0), holds, memory);
}

NodePtr BindNotDistinct(CallSite& site) {
  Memory& memory = site.memory();
  const auto with_left = [&](const NodePtr& a) {
    const auto same = [&](const NodePtr& b) {
      const NodePtr equal = Compare(kEqual, a, b, kSql, memory);
      return Or({And({equal, IsValid(a, memory), IsValid(b, memory)}, memory),
                 And({IsNull(a, memory), IsNull(b, memory)}, memory)},
                memory);
    };
    return With(site.arguments[1], same, memory);
  };
  return With(site.arguments[0], with_left, memory);
}

NodePtr BindIsValid(CallSite& site) { return IsValid(site.arguments[0], site.memory()); }

// Tests a float; any other number gives `otherwise`.
NodePtr TestNumber(const CallSite& site, const NodePtr& number, FloatRange range, bool otherwise) {
  const NodePtr operand = WithoutLosslessCasts(number);
  return Test(
      operand,
      operand->type->is_float() ? Predicate{.test = range} : Predicate{.negated = otherwise},
      site.memory());
}

constexpr FloatRange kOnlyNan{INFINITY, -INFINITY, true};
constexpr double kMaxFinite = std::numeric_limits<double>::max();

NodePtr BindIsNan(CallSite& site) { return TestNumber(site, site.Number(0), kOnlyNan, false); }

NodePtr BindIsFinite(CallSite& site) {
  return TestNumber(site, site.Number(0), {-kMaxFinite, kMaxFinite}, true);
}

NodePtr BindIsInfinite(CallSite& site) {
  return Not(TestNumber(site, site.Number(0), {-kMaxFinite, kMaxFinite, true}, true),
             site.memory());
}

NodePtr BindIsNull(CallSite& site) {
  Memory& memory = site.memory();
  if (!site.type(0).is_float() || !site.BoolOption("nan_is_null", false)) {
    return IsNull(site.arguments[0], memory);
  }
  const auto null_or_nan = [&](const NodePtr& value) {
    return Or({TestNumber(site, value, kOnlyNan, false), IsNull(value, memory)}, memory);
  };
  return With(site.arguments[0], null_or_nan, memory);
}

NodePtr BindTrueUnlessNull(CallSite& site) {
  return Test(site.arguments[0], {.negated = true}, site.memory());
}

// pyarrow looks floats up by their bits, which only zeros and NaNs can tell from their values.
NodePtr HasBitsOfAny(const NodePtr& operand, std::vector<uint64_t> patterns, Memory& memory) {
  std::sort(patterns.begin(), patterns.end());
  const auto kernel = [patterns = std::move(patterns)](const Batch& batch) {
    const Vec<double> values = ReadFloats(batch.arguments[0], batch.memory);
    return MakeBooleans(MakeBits(batch.length(), batch.memory, [&](uint64_t row) {
      return std::binary_search(patterns.begin(), patterns.end(),
                                std::bit_cast<uint64_t>(values[row]));
    }));
  };
  return Call("is_listed_zero_or_nan", MakeType(TypeId::kBool), {operand}, {}, kernel, memory);
}

// Null only where `operand` is.
NodePtr IsAmong(const NodePtr& operand, const Nodes& values, Memory& memory) {
  Nodes terms{Test(operand, {}, memory)};
  std::vector<uint64_t> patterns;
  for (const NodePtr& value : values) {
    const auto* real = std::get_if<double>(&value->constant().value);
    if (real != nullptr && (*real == 0 || std::isnan(*real))) {
      patterns.push_back(std::bit_cast<uint64_t>(*real));
    } else {
      terms.push_back(Compare(kEqual, operand, value, kArrow, memory));
    }
  }
  if (!patterns.empty()) terms.push_back(HasBitsOfAny(operand, std::move(patterns), memory));
  return Or(std::move(terms), memory);
}

// pyarrow casts the set to the operand's type, or failing that, the operand to the set's.
void MatchTypes(NodePtr& operand, Nodes& values, Memory& memory) {
  if (values.empty() || operand->type->id == TypeId::kNull) return;
  const Type& have = *operand->type;
  const TypePtr listed = values[0]->type;
  const bool comparable =
      FamilyOf(have) == FamilyOf(*listed) && !have.is_float() && !listed->is_float();
  if (comparable || (have.is_text() && listed->is_text())) return;
  if (have.is_text()) Compare(kEqual, operand, values[0], kArrow, memory);  // Names the mismatch.
  Nodes cast;
  for (const NodePtr& value : values) {
    cast.push_back(Cast(value, operand->type, CastMode::kArrowSafe, memory));
    if (cast.back()->is_constant()) continue;
    if (listed->is_text()) Compare(kEqual, operand, value, kArrow, memory);
    operand = Cast(operand, listed, CastMode::kArrowSafe, memory);
    return;
  }
  values = std::move(cast);
}

NodePtr BindIsIn(CallSite& site) {
  enum NullMatching : uint8_t { kMatch, kSkip, kEmitNull, kInconclusive };
  Memory& memory = site.memory();
  const Scalar& set = site.Option("value_set");
  if (set.is_null() || FamilyOf(*set.type) != Family::kList) site.RejectOption("value_set");
  const int64_t nulls = site.IntegerOption("null_matching_behavior", kMatch);

  Nodes values;
  for (const Scalar& item : set.items()) {
    if (!item.is_null()) values.push_back(Constant(item));
  }
  const bool has_null = values.size() < set.items().size();
  MatchTypes(site.arguments[0], values, memory);
  const auto is_in = [&](const NodePtr& value) {
    const NodePtr found = IsAmong(value, values, memory);
    if (has_null && nulls == kMatch) return Or({found, IsNull(value, memory)}, memory);
    if (has_null && nulls == kInconclusive) return Or({found, Constant({found->type})}, memory);
    return nulls <= kSkip ? And({found, IsValid(value, memory)}, memory) : found;
  };
  return With(site.arguments[0], is_in, memory);
}

constexpr auto kLogicFunctions = std::to_array<Function>({
    {kSql, "=", 2, 2, BindComparison<kEqual>},
    {kSql, "<>", 2, 2, BindComparison<kNotEqual>},
    {kSql, "<", 2, 2, BindComparison<kLess>},
    {kSql, "<=", 2, 2, BindComparison<kLessOrEqual>},
    {kSql, ">", 2, 2, BindComparison<kGreater>},
    {kSql, ">=", 2, 2, BindComparison<kGreaterOrEqual>},
    {kSql, "AND", 2, kAnyNumber, BindAnd},
    {kSql, "OR", 2, kAnyNumber, BindOr},
    {kSql, "NOT", 1, 1, BindNot},
    {kSql, "BETWEEN", 3, 3, BindBetween},
    {kSql, "IN", 2, kAnyNumber, BindIn},
    {kSql, "IS NULL", 1, 1, BindIsNull},
    {kSql, "IS TRUE", 1, 1, BindIsTrue},
    {kSql, "IS NOT DISTINCT FROM", 2, 2, BindNotDistinct},
    {kSql, "is_valid", 1, 1, BindIsValid},
    {kSql, "isnan", 1, 1, BindIsNan},
    {kArrow, "equal", 2, 2, BindComparison<kEqual>},
    {kArrow, "not_equal", 2, 2, BindComparison<kNotEqual>},
    {kArrow, "less", 2, 2, BindComparison<kLess>},
    {kArrow, "less_equal", 2, 2, BindComparison<kLessOrEqual>},
    {kArrow, "greater", 2, 2, BindComparison<kGreater>},
    {kArrow, "greater_equal", 2, 2, BindComparison<kGreaterOrEqual>},
    {kArrow, "and_kleene", 2, kAnyNumber, BindAnd},
    {kArrow, "or_kleene", 2, kAnyNumber, BindOr},
    {kArrow, "and_not_kleene", 2, 2, BindAndNot<BindAnd>},
    {kArrow, "and", 2, kAnyNumber, BindStrict<Node::Kind::kAnd>},
    {kArrow, "or", 2, kAnyNumber, BindStrict<Node::Kind::kOr>},
    {kArrow, "and_not", 2, 2, BindAndNot<BindStrict<Node::Kind::kAnd>>},
    {kArrow, "xor", 2, 2, BindXor},
    {kArrow, "invert", 1, 1, BindNot},
    {kArrow, "is_in", 1, 1, BindIsIn},
    {kArrow, "is_null", 1, 1, BindIsNull},
    {kArrow, "is_valid", 1, 1, BindIsValid},
    {kArrow, "true_unless_null", 1, 1, BindTrueUnlessNull},
    {kArrow, "is_nan", 1, 1, BindIsNan},
    {kArrow, "is_finite", 1, 1, BindIsFinite},
    {kArrow, "is_inf", 1, 1, BindIsInfinite},
});

}  // namespace

std::span<const Function> LogicFunctions() { return kLogicFunctions; }

}  // namespace wimble
