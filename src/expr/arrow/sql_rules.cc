#include <algorithm>
#include <array>

#include "expr/syntax.h"

namespace wimble {
namespace {

constexpr std::array<std::pair<std::string_view, std::string_view>, 6> kOperators{{
    {"equal", "="},
    {"not_equal", "<>"},
    {"less", "<"},
    {"less_equal", "<="},
    {"greater", ">"},
    {"greater_equal", ">="},
}};

// Makes is_in null where SQL's IN is.
void TreatNullsAsUnknown(Scalar& options) {
  constexpr int64_t kInconclusive = 3;
  auto* fields = std::get_if<std::vector<Scalar>>(&options.value);
  if (fields == nullptr || options.type->id != TypeId::kStruct) return;
  if (const auto index = options.type->FindChild("null_matching_behavior")) {
    (*fields)[*index] = Int64Scalar(kInconclusive);
  }
}

}  // namespace

ExpressionPtr WithSqlRules(const Expression& expression) {
  Expression changed = expression;
  for (ExpressionPtr& argument : changed.arguments) argument = WithSqlRules(*argument);
  if (changed.kind == Expression::Kind::kCall && changed.dialect == Dialect::kArrow) {
    const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                     [&](const auto& pair) { return pair.first == changed.name; });
    if (found != kOperators.end()) {
      changed.dialect = Dialect::kSql;
      changed.name = found->second;
    } else if (changed.name == "is_in") {
      TreatNullsAsUnknown(changed.literal);
    }
  }
  return MakeExpression(std::move(changed));
}

}  // namespace wimble
