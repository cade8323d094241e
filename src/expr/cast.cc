#include "expr/cast.h"

#include "array/nested_builders.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

CastPlan PlanCast(const TypePtr& from, const TypePtr& to, CastMode mode);

CastPlan PlanListCast(const Type& from, const Type& to, CastMode mode) {
  const CastPlan elements = PlanCast(from.children[0].type, to.children[0].type, mode);
  if (!elements.kernel || to.shape() != Shape::kList) return {};
  const auto kernel = [cast = elements.kernel](const Batch& batch) {
    const Array& lists = batch.arguments[0];
    const Array& child = lists.children[0];
    Bitmap needed(batch.memory, child.length, false);
    batch.rows.ForEach(true, [&](uint64_t row) {
      const RowRange range = ElementsAt(lists, row);
      needed.Fill(range.begin, range.end, true);
    });
    needed.And(ValidRows(child, batch.memory));
    const TypePtr& element_type = batch.type->children[0].type;
    const Array converted =
        KeepOnly(cast({{&child, 1}, needed, element_type, batch.memory}), needed);
    ListBuilder result(batch.type, batch.memory);
    for (uint64_t row = 0; row < batch.length(); ++row) {
      const RowRange range = batch.rows[row] ? ElementsAt(lists, row) : RowRange{};
      result.elements().Append(converted, range);
      result.AppendList(range.size());
    }
    return result.Finish();
  };
  return {kernel, elements.may_fail};
}

CastPlan PlanCast(const TypePtr& from, const TypePtr& to, CastMode mode) {
  if (SameType(*from, *to)) return {[](const Batch& batch) { return batch.arguments[0]; }};
  if (from->id == TypeId::kNull) {
    return {[](const Batch& batch) { return MakeNulls(batch.type, batch.length(), batch.memory); }};
  }
  const Family source = FamilyOf(*from);
  const Family target = FamilyOf(*to);
  if (source == Family::kList && target == Family::kList) return PlanListCast(*from, *to, mode);
  const auto is_number = [](const Type& type) { return IsExact(type) || type.is_float(); };
  return is_number(*from) && is_number(*to) ? PlanNumberCast(from, to, mode)
                                            : PlanTextCast(from, to, mode);
}

}  // namespace

NodePtr Cast(NodePtr operand, const TypePtr& to, CastMode mode, Memory& memory) {
  if (SameType(*operand->type, *to)) return operand;
  CastPlan plan = PlanCast(operand->type, to, mode);
  if (!plan.kernel) {
    throw InvalidArgumentError("cannot cast {} ({}) to {}", ToString(*operand),
                               ToString(*operand->type), ToString(*to));
  }
  const Traits traits{.fallible = plan.may_fail && mode != CastMode::kTry, .keeps = plan.keeps};
  return Call(mode == CastMode::kTry ? "TRY_CAST" : "CAST", to, {std::move(operand)}, traits,
              std::move(plan.kernel), memory);
}

void FailCast(const Batch& batch, uint64_t row, CastMode mode) {
  if (mode == CastMode::kTry) return;
  throw InvalidArgumentError("cannot cast {} to {}", ToString(ScalarAt(batch.arguments[0], row)),
                             ToString(*batch.type));
}

}  // namespace wimble
