#include "expr/compare.h"

#include <array>
#include <cmath>

#include "expr/cast.h"
#include "expr/closed_form.h"
#include "expr/coercion.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Comparison;

constexpr std::array<std::string_view, 6> kNames{"=", "<>", "<", "<=", ">", ">="};
constexpr std::array kMirrored{kEqual, kNotEqual, kGreater, kGreaterOrEqual, kLess, kLessOrEqual};

bool IsBytes(const Type& type) {
  return FamilyOf(type) == Family::kString || FamilyOf(type) == Family::kBinary;
}

// `op` is not kGreater or kGreaterOrEqual.
template <class T>
Bitmap CompareVectors(Comparison op, const Vec<T>& a, const Vec<T>& b) {
  const auto each = [&](const auto& holds) {
    return MakeBits(a.size(), a.memory(), [&](uint64_t row) { return holds(a[row], b[row]); });
  };
  if (op == kLess) return each(std::less<T>());
  if (op == kLessOrEqual) return each(std::less_equal<T>());
  Bitmap equal = each(std::equal_to<T>());
  if (op == kNotEqual) equal.Invert();
  return equal;
}

// Integers that order as the floats do under NanRule::kGreatest.
Vec<int64_t> ReadFloatKeys(const Array& array, Memory& memory) {
  const Vec<double> floats = ReadFloats(array, memory);
  Vec<int64_t> keys(memory, floats.size());
  std::transform(floats.begin(), floats.end(), keys.begin(), [](double value) {
    const auto magnitude = std::bit_cast<int64_t>(std::fabs(value));
    return std::isnan(value) ? INT64_MAX : value < 0 ? -magnitude : magnitude;
  });
  return keys;
}

// For values of one type. Nulls within them equal each other, and so do NaNs.
bool SameValue(const Scalar& a, const Scalar& b) {
  if (a.is_null() || b.is_null()) return a.is_null() == b.is_null();
  if (IsExact(*a.type)) return a.exact() == b.exact();
  if (a.type->is_float()) {
    return a.real() == b.real() || (std::isnan(a.real()) && std::isnan(b.real()));
  }
  if (std::holds_alternative<std::string>(a.value)) return a.bytes() == b.bytes();
  return std::equal(a.items().begin(), a.items().end(), b.items().begin(), b.items().end(),
                    SameValue);
}

Bitmap CompareArrays(Comparison op, const Array& a, const Array& b, NanRule rule, Memory& memory) {
  if (op == kGreater || op == kGreaterOrEqual) {
    return CompareArrays(kMirrored[static_cast<size_t>(op)], b, a, rule, memory);
  }
  if (IsExact(*a.type)) {
    const Unit unit = FinerUnit(UnitOf(*a.type), UnitOf(*b.type));
    return VisitLane(std::max(LaneFor(*a.type, unit), LaneFor(*b.type, unit)), [&]<class T>(T) {
      return CompareVectors(op, ReadExact<T>(a, unit, memory), ReadExact<T>(b, unit, memory));
    });
  }
  if (a.type->is_float()) {
    return rule == NanRule::kGreatest
               ? CompareVectors(op, ReadFloatKeys(a, memory), ReadFloatKeys(b, memory))
               : CompareVectors(op, ReadFloats(a, memory), ReadFloats(b, memory));
  }
  if (IsBytes(*a.type)) return CompareVectors(op, ReadBytes(a, memory), ReadBytes(b, memory));
  return MakeBits(a.length, memory, [&](uint64_t row) {
    return SameValue(ScalarAt(a, row), ScalarAt(b, row)) == (op == kEqual);
  });
}

[[noreturn]] void ThrowMismatch(const Node& left, const Node& right) {
  const auto hint = [](const Node& text, const Type& other) -> std::string {
    if (!text.is_constant() || !text.type->is_utf8()) return "";
    if (FamilyOf(other) == Family::kBinary) return "; write bytes as X'...'";
    if (FamilyOf(other) != Family::kInstant) return "";
    return Format("; write {} {}", other.id == TypeId::kTimestamp ? "timestamp" : "date",
                  ToString(text));
  };
  throw InvalidArgumentError("cannot compare {} ({}) with {} ({}){}{}", ToString(left),
                             ToString(*left.type), ToString(right), ToString(*right.type),
                             hint(left, *right.type), hint(right, *left.type));
}

// Brings both to floats of one type, or to exact values on one clock, or to one nested type.
void MakeComparable(Comparison op, NodePtr& left, NodePtr& right, Dialect dialect, Memory& memory) {
  const Family family = FamilyOf(*left->type);
  if (dialect == Dialect::kArrow && IsBytes(*left->type) && IsBytes(*right->type)) return;
  if (family != FamilyOf(*right->type)) ThrowMismatch(*left, *right);
  if (family == Family::kInstant) return AlignZones(left, right, dialect, memory);
  const bool unordered = family == Family::kList || family == Family::kOther;
  if (unordered && op != kEqual && op != kNotEqual) {
    throw InvalidArgumentError("values of type {} have no order", ToString(*left->type));
  }
  if (!unordered && !left->type->is_float() && !right->type->is_float()) return;
  Nodes both{left, right};
  if (!TryUnify(both, dialect, memory)) ThrowMismatch(*left, *right);
  left = both[0];
  right = both[1];
}

}  // namespace

NodePtr Compare(Comparison op, NodePtr left, NodePtr right, Dialect dialect, Memory& memory) {
  const TypePtr& boolean = MakeType(TypeId::kBool);
  if (left->type->id == TypeId::kNull || right->type->id == TypeId::kNull) {
    return Constant({boolean});
  }
  MakeComparable(op, left, right, dialect, memory);
  if (left->is_constant()) {
    std::swap(left, right);
    op = kMirrored[static_cast<size_t>(op)];
  }
  const NanRule rule = dialect == Dialect::kSql ? NanRule::kGreatest : NanRule::kUnordered;
  const Type& type = *left->type;
  if (right->is_constant() && !right->is_null() &&
      (IsExact(type) || type.is_float() || IsBytes(type))) {
    return CompareWithConstant(op, std::move(left), right->constant(), rule, memory);
  }
  const auto kernel = [op, rule](const Batch& batch) {
    return MakeBooleans(
        CompareArrays(op, batch.arguments[0], batch.arguments[1], rule, batch.memory));
  };
  return Call(kNames[static_cast<size_t>(op)], boolean, {left, right}, {}, kernel, memory);
}

NodePtr In(NodePtr operand, std::span<const NodePtr> values, Dialect dialect, Memory& memory) {
  const auto any_equal = [&](const NodePtr& value) {
    Nodes terms;
    terms.reserve(values.size());
    for (const NodePtr& other : values) {
      terms.push_back(Compare(kEqual, value, other, dialect, memory));
    }
    return Or(std::move(terms), memory);
  };
  return With(std::move(operand), any_equal, memory);
}

}  // namespace wimble
