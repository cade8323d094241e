#include "expr/closed_form.h"

#include <cmath>

#include "expr/value_sets.h"
#include "expr/values/exact.h"

namespace wimble {
namespace {

using enum Comparison;

Int256 Plus(Int256 value, int step) { return SaturatingAdd<Int256>(value, step); }

// Where a constant falls among the stored values: those from `first` up to `end` equal it.
struct Position {
  Int256 first;
  Int256 end;
};

Position LocateExact(const Type& type, const Scalar& constant) {
  const auto [floor, rest] = Recount(constant.exact(), UnitOf(*constant.type), UnitOf(type));
  return {Plus(floor, rest == 0 ? 0 : 1), Plus(floor, 1)};
}

// The same for values that `cast` rounds to floats first. Rounding is monotonic, so bisection
// finds the very values that the cast would have let through.
Position LocateRounded(const Type& type, const Node& cast, double constant) {
  const Type& float_type = *cast.type;
  const int64_t scale = UnitOf(type).scale;
  const double exact_below = float_type.id == TypeId::kFloat64   ? 0x1p53
                             : float_type.id == TypeId::kFloat32 ? 0x1p24
                                                                 : 0x1p11;
  if (scale == 0 && std::fabs(constant) < exact_below) {
    return {static_cast<int64_t>(std::ceil(constant)),
            static_cast<int64_t>(std::floor(constant)) + 1};
  }
  const auto rounded = [&](const Int256& value) {
    return cast.traits.keeps == Keeps::kPyarrowDouble
               ? ToFloatAsPyarrow<double>(value, scale)
               : RoundToFloat(ToDouble(value, scale), float_type);
  };
  const auto first_where = [&](const auto& reached) {
    auto [low, high] = LimitsOf(type);
    for (high = Plus(high, 1); low < high;) {
      const Int256 middle = FloorDivide<Int256>(SaturatingAdd(low, high), 2).quotient;
      if (reached(rounded(middle))) {
        high = middle;
      } else {
        low = Plus(middle, 1);
      }
    }
    return low;
  };
  return {first_where([&](double value) { return value >= constant; }),
          first_where([&](double value) { return value > constant; })};
}

Predicate TestExact(Comparison op, const Type& type, Position position) {
  Int256 min = op == kGreater ? position.end : position.first;
  Int256 max = Plus(op == kLess ? position.first : position.end, -1);
  if (op == kLess || op == kLessOrEqual) min = Least<Int256>();
  if (op == kGreater || op == kGreaterOrEqual) max = Greatest<Int256>();
  const Limits limits = LimitsOf(type);
  if (min > max || min > limits.max || max < limits.min) return {};
  if (min <= limits.min && max >= limits.max) return {.negated = true};
  if (type.id != TypeId::kDecimal256) {
    return {.test = IntegerRange{Saturate<Int128>(min), Saturate<Int128>(max)}};
  }
  return {.test = min == max ? Opaque{WideSet{{min}}} : Opaque{WideRange{min, max}}};
}

Predicate TestFloats(Comparison op, double constant, NanRule rule) {
  constexpr FloatRange kNone{INFINITY, -INFINITY};
  const bool above = op == kGreater || op == kGreaterOrEqual;
  if (std::isnan(constant)) {
    if (rule == NanRule::kUnordered || op == kGreater) return {};
    FloatRange range = op == kLess || op == kLessOrEqual ? FloatRange{-INFINITY, INFINITY} : kNone;
    range.nan = op != kLess;
    return {.test = range};
  }
  FloatRange range{constant, constant};
  if (op == kLess || op == kLessOrEqual) range.min = -INFINITY;
  if (above) range.max = INFINITY;
  if (op == kLess) range.max = std::nextafter(constant, -INFINITY);
  if (op == kGreater) range.min = std::nextafter(constant, INFINITY);
  if ((op == kLess && constant == -INFINITY) || (op == kGreater && constant == INFINITY)) {
    range = kNone;
  }
  range.nan = above && rule == NanRule::kGreatest;
  return {.test = range};
}

Predicate TestBytes(Comparison op, const std::string& constant) {
  switch (op) {
    case kLess:
      return {.test = BytesRange{"", constant}};
    case kLessOrEqual:
      return {.test = BytesRange{"", constant + '\0'}};
    case kGreater:
      return {.test = BytesRange{constant + '\0'}};
    case kGreaterOrEqual:
      return {.test = BytesRange{constant}};
    default:
      return {.test = BytesSet{{constant}}};
  }
}

Predicate TestRounded(Comparison op, const Type& type, const Node& cast, double constant,
                      NanRule rule) {
  if (!std::isnan(constant)) return TestExact(op, type, LocateRounded(type, cast, constant));
  return {.negated = rule == NanRule::kGreatest && (op == kLess || op == kLessOrEqual)};
}

}  // namespace

NodePtr WithoutLosslessCasts(NodePtr node) {
  while (node->traits.keeps == Keeps::kValue) node = node->arguments[0];
  return node;
}

NodePtr CompareWithConstant(Comparison op, NodePtr operand, const Scalar& constant, NanRule rule,
                            Memory& memory) {
  const bool negated = op == kNotEqual;
  if (negated) op = kEqual;
  operand = WithoutLosslessCasts(std::move(operand));
  const TypePtr type = operand->type;
  Predicate predicate;
  if (operand->traits.keeps != Keeps::kNothing) {
    const NodePtr cast = std::exchange(operand, WithoutLosslessCasts(operand->arguments[0]));
    predicate = TestRounded(op, *operand->type, *cast, constant.real(), rule);
  } else if (type->is_float()) {
    predicate = TestFloats(op, constant.real(), rule);
  } else if (IsExact(*type)) {
    predicate = TestExact(op, *type, LocateExact(*type, constant));
  } else {
    predicate = TestBytes(op, constant.bytes());
  }
  predicate.negated ^= negated;
  return Test(std::move(operand), std::move(predicate), memory);
}

BytesRange RangeOfPrefix(std::string prefix) {
  std::string end = prefix.substr(0, prefix.find_last_not_of('\xFF') + 1);
  if (end.empty()) return {std::move(prefix)};
  end.back() = static_cast<char>(static_cast<uint8_t>(end.back()) + 1);
  return {std::move(prefix), std::move(end)};
}

}  // namespace wimble
