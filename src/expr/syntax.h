// The tree that the parsers build and the binder reads.
#pragma once

#include <string>
#include <vector>

#include "expr/expression.h"
#include "expr/values/scalar.h"

namespace wimble {

// Everything that walks an expression recurses, so deeper ones are refused as they are built.
// A chain of ANDs or of ORs, an IN list and a CASE each count as one level.
inline constexpr size_t kMaxExpressionDepth = 1000;

enum class Dialect : uint8_t { kSql, kArrow };

struct Expression {
  enum class Kind : uint8_t {
    kBareName,    // The column `name`, in any case.
    kExactName,   // The column `name`.
    kNameOrText,  // The column `name` if there is one, or else that string.
    kDottedPath,  // See ColumnReference.
    kLiteral,     // `literal`.
    kNumeral,     // `literal`, written as bare digits, whose type may yield to its neighbours'.
    kCall,        // The operator or function `name`. In Arrow, `literal` may be its options.
  };

  Kind kind = Kind::kLiteral;
  Dialect dialect = Dialect::kSql;
  std::string name;
  Scalar literal;
  std::vector<ExpressionPtr> arguments;
  size_t depth = 1;
};

// Works out `depth`. Throws LimitError past kMaxExpressionDepth.
ExpressionPtr MakeExpression(Expression expression);

void CheckExpressionDepth(size_t depth);

}  // namespace wimble
