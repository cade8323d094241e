// The arithmetic operators, on numbers and on times.

#include <array>
#include <cmath>

#include "expr/cast.h"
#include "expr/coercion.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;
using enum TypeId;

enum class Op : uint8_t { kAdd, kSubtract, kMultiply, kDivide, kRemainder };
using enum Op;

std::string_view SymbolOf(Op op) {
  constexpr std::array<std::string_view, 5> kSymbols{"+", "-", "*", "/", "%"};
  return kSymbols[static_cast<size_t>(op)];
}

bool IsUnchecked(const CallSite& site) {
  return !site.is_sql() && !site.name().ends_with("checked");
}

Array ComputeFloats(Op op, const Batch& batch) {
  Vec<double> a = ReadFloats(batch.arguments[0], batch.memory);
  const Vec<double> b = ReadFloats(batch.arguments[1], batch.memory);
  const auto each = [&](const auto& apply) {
    std::transform(a.begin(), a.end(), b.begin(), a.begin(), apply);
  };
  if (op == kAdd) each(std::plus());
  if (op == kSubtract) each(std::minus());
  if (op == kMultiply) each(std::multiplies());
  if (op == kDivide) each(std::divides());
  if (op == kRemainder) each([](double x, double y) { return std::fmod(x, y); });
  return MakeFloats(batch.type, std::move(a));
}

// An operation on the integers that count each operand in some unit.
struct ExactOperation {
  Op op;
  TypePtr type;
  Unit left;
  Unit right;
  bool wraps = false;
  bool may_overflow = true;

  [[noreturn]] void Fail(const Batch& batch, uint64_t row, bool by_zero) const {
    const std::string text = Format("{} {} {}", ToString(ScalarAt(batch.arguments[0], row)),
                                    SymbolOf(op), ToString(ScalarAt(batch.arguments[1], row)));
    if (by_zero) throw InvalidArgumentError("division by zero: {}", text);
    throw InvalidArgumentError("overflow: {} does not fit {}", text, ToString(*type));
  }

  template <class T>
  Array Run(const Batch& batch) const {
    Vec<T> a = ReadExact<T>(batch.arguments[0], left, batch.memory);
    const Vec<T> b = ReadExact<T>(batch.arguments[1], right, batch.memory);
    const T min = Saturate<T>(LimitsOf(*type).min);
    const T max = Saturate<T>(LimitsOf(*type).max);
    const auto each = [&, values = a.data(), others = b.data()](const auto& fails) {
      for (uint64_t row = 0, count = a.size(); row < count; ++row) {
        T& value = values[row];
        if (fails(value, others[row], value) || value < min || value > max) [[unlikely]] {
          if (!wraps && batch.rows[row]) Fail(batch, row, others[row] == T{0} && op >= kDivide);
        }
      }
    };
    if (op == kAdd) each([](T x, T y, T& z) { return AddOverflows(x, y, z); });
    if (op == kSubtract) each([](T x, T y, T& z) { return SubtractOverflows(x, y, z); });
    if (op == kMultiply) each([](T x, T y, T& z) { return MultiplyOverflows(x, y, z); });
    if (op >= kDivide) {
      each([quotient = op == kDivide](T x, T y, T& z) {
        if (y == T{0}) return true;
        const Division<T> result = Divide(x, y);
        z = quotient ? result.quotient : result.remainder;
        return quotient && y == T{-1} && x == Least<T>();
      });
    }
    return MakeExact(type, std::move(a));
  }
};

NodePtr MakeExactCall(const CallSite& site, const ExactOperation& operation, const NodePtr& a,
                      const NodePtr& b) {
  const Lane lane = std::max({LaneFor(*a->type, operation.left), LaneFor(*b->type, operation.right),
                              LaneFor(*operation.type, UnitOf(*operation.type))});
  bool fallible = operation.may_overflow && !operation.wraps;
  if (operation.op >= kDivide) {
    const bool known = b->is_constant() && !b->is_null();
    fallible = !known || b->constant().exact() == 0 || b->constant().exact() == -1 ||
               (operation.op == kDivide && operation.left != UnitOf(*a->type));
  }
  const auto kernel = [operation, lane](const Batch& batch) {
    return VisitLane(lane, [&]<class T>(T) { return operation.Run<T>(batch); });
  };
  const Traits traits{.fallible = fallible, .loose = IsLoose({a, b})};
  return Call(SymbolOf(operation.op), operation.type, {a, b}, traits, kernel, site.memory());
}

// `x` and `y` are the types that the operands bring.
ExactOperation PlanDecimals(Op op, const Type& x, const Type& y, bool capped) {
  const Unit common = FinerUnit(UnitOf(x), UnitOf(y));
  ExactOperation operation{.op = op, .left = common, .right = common};
  int64_t digits = std::max(DigitsIn(x, common), DigitsIn(y, common)) + (op == kRemainder ? 0 : 1);
  int64_t scale = common.scale;
  if (op == kMultiply || op == kDivide) {
    operation.left = UnitOf(x);
    operation.right = UnitOf(y);
    digits = DigitsIn(x, operation.left) + DigitsIn(y, operation.right);
    scale = operation.left.scale + operation.right.scale;
  }
  if (op == kDivide) {  // pyarrow's rule.
    const int64_t whole_digits = DigitsIn(y, operation.right) - operation.right.scale;
    scale = std::max<int64_t>(4, operation.left.scale + whole_digits + 1);
    operation.left.scale = scale + operation.right.scale;
    digits = DigitsIn(x, operation.left);
  }
  if (scale > kMaxDecimalDigits || (op >= kDivide && digits > kMaxDecimalDigits)) {
    throw InvalidArgumentError("{} {} {} needs more than {} digits", ToString(x), SymbolOf(op),
                               ToString(y), kMaxDecimalDigits);
  }
  const int64_t limit = capped && scale <= 38 && op < kDivide ? 38 : kMaxDecimalDigits;
  operation.may_overflow = digits > limit;
  operation.type = DecimalType(std::min(std::max(digits, scale), limit), scale);
  return operation;
}

NodePtr BindNumbers(const CallSite& site, Op op, NodePtr a, NodePtr b) {
  const TypePtr x = OperandType(*a, *b->type, site.dialect());
  const TypePtr y = OperandType(*b, *a->type, site.dialect());
  TypePtr common = CommonType(x, y, site.dialect());
  if (x->is_integer() && y->is_integer()) {
    if (common->is_decimal()) common = DecimalType(38, 0);
    return MakeExactCall(site, {op, common, {}, {}, IsUnchecked(site) && op < kDivide}, a, b);
  }
  if (!common->is_float() && op == kDivide && site.is_sql()) common = MakeType(kFloat64);
  if (common->is_float()) {
    const CastMode mode = site.is_sql() ? CastMode::kSql : CastMode::kArrowSafe;
    for (NodePtr* operand : {&a, &b}) *operand = Cast(*operand, common, mode, site.memory());
    const auto kernel = [op](const Batch& batch) { return ComputeFloats(op, batch); };
    return Call(SymbolOf(op), common, {a, b}, {}, kernel, site.memory());
  }
  // Columns of up to 128 bits give results of 128 bits, which every host can take.
  const bool capped = x->id != kDecimal256 && y->id != kDecimal256 && !IsLoose({a, b});
  return MakeExactCall(site, PlanDecimals(op, *x, *y, capped), a, b);
}

bool IsDate(const Type& type) { return type.id == kDate32 || type.id == kDate64; }

// Returns null if the types do not fit.
NodePtr BindTimes(const CallSite& site, Op op, NodePtr a, NodePtr b) {
  Memory& memory = site.memory();
  if (op == kAdd && FamilyOf(*b->type) == Family::kInstant) std::swap(a, b);
  const Family x = FamilyOf(*a->type);
  const Family y = FamilyOf(*b->type);
  if (x == Family::kDuration && b->type->is_integer() && (op == kMultiply || op == kDivide)) {
    return MakeExactCall(site, {op, a->type, UnitOf(*a->type), {}}, a, b);
  }
  if (op != kAdd && op != kSubtract) return nullptr;
  const bool in_days = b->type->is_integer() || (IsDate(*b->type) && op == kSubtract);
  if (site.is_sql() && IsDate(*a->type) && in_days) {
    const TypePtr& date = MakeType(kDate32);
    a = Cast(a, date, CastMode::kSql, memory);
    if (y == Family::kInstant) b = Cast(b, date, CastMode::kSql, memory);
    const TypePtr& type = y == Family::kInstant ? MakeType(kInt64) : date;
    return MakeExactCall(site, {op, type, UnitOf(*date), UnitOf(*b->type)}, a, b);
  }
  const bool between = op == kSubtract && x == y && (x == Family::kInstant || x == Family::kTime);
  if (between && x == Family::kInstant) AlignZones(a, b, site.dialect(), memory);
  if (!between && (y != Family::kDuration || (x != Family::kInstant && x != y))) return nullptr;
  const Unit unit{.scale = std::max(UnitOf(*a->type).scale, UnitOf(*b->type).scale)};
  const auto ticks = static_cast<TimeUnit>(unit.scale / 3);
  const TypePtr type = x == Family::kInstant && !between
                           ? MakeTemporalType(kTimestamp, ticks, a->type->zone)
                           : MakeTemporalType(kDuration, ticks);
  return MakeExactCall(site, {op, type, unit, unit, IsUnchecked(site)}, a, b);
}

template <Op kOp>
NodePtr BindBinary(CallSite& site) {
  const NodePtr& a = site.arguments[0];
  const NodePtr& b = site.arguments[1];
  if (a->type->id == kNull || b->type->id == kNull) {
    return Constant({a->type->id == kNull ? b->type : a->type}, IsLoose(site.arguments));
  }
  if (FamilyOf(*a->type) == Family::kNumber && FamilyOf(*b->type) == Family::kNumber) {
    return BindNumbers(site, kOp, a, b);
  }
  if (NodePtr result = BindTimes(site, kOp, a, b)) return result;
  throw InvalidArgumentError("cannot apply {} to {} ({}) and {} ({})", SymbolOf(kOp), ToString(*a),
                             ToString(*a->type), ToString(*b), ToString(*b->type));
}

// Negates every value, or only the negative ones.
template <bool kAbsolute>
NodePtr BindSign(CallSite& site) {
  const NodePtr operand = site.type(0).id == kDuration ? site.arguments[0] : site.Number(0);
  const std::string_view name = kAbsolute ? "abs" : "-";
  const auto kernel = [name, wraps = IsUnchecked(site)](const Batch& batch) {
    const Array& source = batch.arguments[0];
    if (source.type->is_float()) {
      Vec<double> values = ReadFloats(source, batch.memory);
      for (double& value : values) value = kAbsolute ? std::fabs(value) : -value;
      return MakeFloats(batch.type, std::move(values));
    }
    const Unit unit = UnitOf(*source.type);
    const Limits limits = LimitsOf(*source.type);
    return VisitLane(LaneFor(*source.type, unit), [&]<class T>(T) {
      Vec<T> values = ReadExact<T>(source, unit, batch.memory);
      const T min = Saturate<T>(Negate(limits.max));
      const T max = Saturate<T>(Negate(limits.min));
      for (uint64_t row = 0; row < values.size(); ++row) {
        T& value = values[row];
        if (kAbsolute && value >= T{0}) continue;
        if ((value < min || value > max) && !wraps && batch.rows[row]) {
          throw InvalidArgumentError("overflow: {}({}) does not fit {}", name,
                                     ToString(ScalarAt(source, row)), ToString(*batch.type));
        }
        value = Negate(value);
      }
      return MakeExact(batch.type, std::move(values));
    });
  };
  const Type& type = *operand->type;
  const Traits traits{.fallible = !type.is_float() && !type.is_decimal() && !IsUnchecked(site),
                      .loose = operand->traits.loose};
  return Call(name, operand->type, {operand}, traits, kernel, site.memory());
}

NodePtr BindPlus(CallSite& site) {
  return site.size() == 1 ? site.Number(0) : BindBinary<kAdd>(site);
}

NodePtr BindMinus(CallSite& site) {
  return site.size() == 1 ? BindSign<false>(site) : BindBinary<kSubtract>(site);
}

constexpr auto kArithmeticFunctions = std::to_array<Function>({
    {kSql, "+", 1, 2, BindPlus},
    {kSql, "-", 1, 2, BindMinus},
    {kSql, "*", 2, 2, BindBinary<kMultiply>},
    {kSql, "/", 2, 2, BindBinary<kDivide>},
    {kSql, "%", 2, 2, BindBinary<kRemainder>},
    {kSql, "abs", 1, 1, BindSign<true>},
    {kArrow, "add", 2, 2, BindBinary<kAdd>},
    {kArrow, "add_checked", 2, 2, BindBinary<kAdd>},
    {kArrow, "subtract", 2, 2, BindBinary<kSubtract>},
    {kArrow, "subtract_checked", 2, 2, BindBinary<kSubtract>},
    {kArrow, "multiply", 2, 2, BindBinary<kMultiply>},
    {kArrow, "multiply_checked", 2, 2, BindBinary<kMultiply>},
    {kArrow, "divide", 2, 2, BindBinary<kDivide>},
    {kArrow, "divide_checked", 2, 2, BindBinary<kDivide>},
    {kArrow, "negate", 1, 1, BindSign<false>},
    {kArrow, "negate_checked", 1, 1, BindSign<false>},
    {kArrow, "abs", 1, 1, BindSign<true>},
    {kArrow, "abs_checked", 1, 1, BindSign<true>},
});

}  // namespace

std::span<const Function> ArithmeticFunctions() { return kArithmeticFunctions; }

}  // namespace wimble
