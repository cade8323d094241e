// Expressions as written, before their names and types are known.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/bytes.h"

namespace wimble {

struct Expression;
using ExpressionPtr = std::shared_ptr<const Expression>;

// Throws InvalidArgumentError, with the position, on a syntax error.
ExpressionPtr ParseSql(std::string_view text);

// Reads a pyarrow.compute.Expression from the Arrow IPC file that it pickles as. It keeps pyarrow's
// meaning, where that differs from SQL's.
ExpressionPtr ParseArrowExpression(Bytes ipc_file);

// For an engine that spells its SQL as a pyarrow expression: comparisons put NaN above all numbers,
// and is_in is null where IN is.
ExpressionPtr WithSqlRules(const Expression& expression);

// `left AND right`. Each keeps its own meaning.
ExpressionPtr Conjunction(ExpressionPtr left, ExpressionPtr right);

// The column with exactly this name, or else the struct field at this dotted path.
ExpressionPtr ColumnReference(std::string name);

}  // namespace wimble
