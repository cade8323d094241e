// The casts that an expression asks for.

#include <array>

#include "expr/cast.h"
#include "expr/evaluator.h"
#include "expr/functions/function.h"
#include "expr/sql/types.h"

namespace wimble {
namespace {

using enum Dialect;

// The result has the type that was asked for, and so is not loose.
NodePtr CastFirmly(const CallSite& site, const TypePtr& to, CastMode mode) {
  NodePtr cast = Cast(site.arguments[0], to, mode, site.memory());
  if (!cast->traits.loose) return cast;
  const auto same = [](const Batch& batch) { return batch.arguments[0]; };
  return Call("CAST", to, {cast}, {.keeps = Keeps::kValue}, same, site.memory());
}

template <CastMode kMode>
NodePtr BindCast(CallSite& site) {
  return CastFirmly(site, site.arguments[1]->type, kMode);
}

// A bad literal is an error even if no row needs it.
NodePtr BindTypedLiteral(CallSite& site) {
  NodePtr cast = BindCast<CastMode::kSql>(site);
  if (cast->is_constant()) return cast;
  return Constant(ScalarAt(Evaluator(site.memory()).Run(*cast, Bitmap(site.memory(), 1, true)), 0));
}

NodePtr BindArrowCast(CallSite& site) {
  return CastFirmly(site, ParseArrowTypeName(site.ConstantString(1)), CastMode::kSql);
}

NodePtr BindPyarrowCast(CallSite& site) {
  const TypePtr& to = site.Option("to_type").type;
  const Type& from = site.type(0);
  const std::string_view leave = from.is_decimal() || to->is_decimal() ? "allow_decimal_truncate"
                                 : from.is_float()                     ? "allow_float_truncate"
                                 : from.is_integer()                   ? "allow_int_overflow"
                                                                       : "allow_time_truncate";
  return CastFirmly(site, to,
                    site.BoolOption(leave, false) ? CastMode::kArrowUnsafe : CastMode::kArrowSafe);
}

constexpr auto kCastFunctions = std::to_array<Function>({
    {kSql, "CAST", 2, 2, BindCast<CastMode::kSql>},
    {kSql, "TRY_CAST", 2, 2, BindCast<CastMode::kTry>},
    {kSql, "LITERAL", 2, 2, BindTypedLiteral},
    {kSql, "arrow_cast", 2, 2, BindArrowCast},
    {kArrow, "cast", 1, 1, BindPyarrowCast},
});

}  // namespace

std::span<const Function> CastFunctions() { return kCastFunctions; }

}  // namespace wimble
