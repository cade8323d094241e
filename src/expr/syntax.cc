#include "expr/syntax.h"

#include <algorithm>

namespace wimble {

void CheckExpressionDepth(size_t depth) {
  if (depth > kMaxExpressionDepth) {
    throw LimitError("the expression is nested more than {} levels deep", kMaxExpressionDepth);
  }
}

ExpressionPtr MakeExpression(Expression expression) {
  for (const ExpressionPtr& argument : expression.arguments) {
    expression.depth = std::max(expression.depth, argument->depth + 1);
  }
  CheckExpressionDepth(expression.depth);
  return std::make_shared<const Expression>(std::move(expression));
}

ExpressionPtr Conjunction(ExpressionPtr left, ExpressionPtr right) {
  return MakeExpression({.kind = Expression::Kind::kCall,
                         .name = "AND",
                         .arguments = {std::move(left), std::move(right)}});
}

ExpressionPtr ColumnReference(std::string name) {
  return MakeExpression({.kind = Expression::Kind::kDottedPath, .name = std::move(name)});
}

}  // namespace wimble
