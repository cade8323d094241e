// Shifts and bitwise operations on integers.

#include <array>

#include "expr/coercion.h"
#include "expr/functions/function.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using enum Dialect;

// `type` is that of the result. Returns nothing if there is no such result.
using Operation = std::optional<Int128> (*)(Int128 a, Int128 b, NumberType type, bool checked);

// Unchecked, pyarrow leaves a value as it is if the distance makes no sense.
template <bool kLeft>
std::optional<Int128> Shift(Int128 value, Int128 distance, NumberType type, bool checked) {
  if (!checked && (distance < 0 || distance >= type.bits() - (type.is_signed() ? 1 : 0))) {
    return value;
  }
  if (distance < 0) return std::nullopt;
  if (!kLeft) return value >> std::min<Int128>(distance, 64);
  if (distance >= 64) return value == 0 ? std::optional(value) : std::nullopt;
  const Int128 shifted = value << distance;
  if (checked && (shifted < type.min() || shifted > type.max())) return std::nullopt;
  return shifted;
}

template <class Combine>
std::optional<Int128> Bitwise(Int128 a, Int128 b, NumberType /*type*/, bool /*checked*/) {
  return Combine()(a, b);
}

template <Operation kOperation>
NodePtr BindOperation(CallSite& site) {
  Nodes operands{site.Number(0), site.Number(1)};
  for (size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i]->type->is_integer()) site.Reject(i, "an integer");
  }
  if (!site.is_sql()) Unify(operands, site.name(), kArrow, site.memory());
  const auto kernel = [name = site.name(), checked = site.is_sql()](const Batch& batch) {
    const Vec<Int128> a = ReadExact<Int128>(batch.arguments[0], {}, batch.memory);
    const Vec<Int128> b = ReadExact<Int128>(batch.arguments[1], {}, batch.memory);
    const NumberType type = *batch.type->number();
    return MakeValues<Int128>(batch.type, batch.rows, [&](uint64_t row) {
      if (const auto result = kOperation(a[row], b[row], type, checked)) return result;
      throw InvalidArgumentError("overflow: {} {} {} does not fit {}", FormatDecimal(a[row], 0),
                                 name, FormatDecimal(b[row], 0), ToString(*batch.type));
    });
  };
  return site.Make(operands[0]->type, operands, kernel,
                   {.fallible = site.is_sql(), .loose = IsLoose(operands)});
}

constexpr auto kBitFunctions = std::to_array<Function>({
    {kSql, "<<", 2, 2, BindOperation<Shift<true>>},
    {kSql, ">>", 2, 2, BindOperation<Shift<false>>},
    {kArrow, "shift_left", 2, 2, BindOperation<Shift<true>>},
    {kArrow, "shift_right", 2, 2, BindOperation<Shift<false>>},
    {kArrow, "bit_wise_and", 2, 2, BindOperation<Bitwise<std::bit_and<>>>},
    {kArrow, "bit_wise_or", 2, 2, BindOperation<Bitwise<std::bit_or<>>>},
    {kArrow, "bit_wise_xor", 2, 2, BindOperation<Bitwise<std::bit_xor<>>>},
});

}  // namespace

std::span<const Function> BitFunctions() { return kBitFunctions; }

}  // namespace wimble
