// The names of types, and the literals that have one.
#pragma once

#include "expr/sql/lexer.h"
#include "expr/values/scalar.h"

namespace wimble {

// Whether a lower-case word begins the name of a SQL type.
bool IsSqlTypeName(std::string_view word);

// Reads "int unsigned", "decimal(15, 2)" and the like.
TypePtr ParseSqlType(Lexer& lexer);

// Reads what arrow_cast takes: "Int8", "Timestamp(Millisecond, Some(\"UTC\"))" and the like.
TypePtr ParseArrowTypeName(std::string_view name);

// Whole numbers are int64 where they fit, those with an exponent double, and the rest decimals.
std::optional<Scalar> ParseNumeral(std::string_view text);

// Keeps all the digits of the second. An offset gives it the zone UTC.
std::optional<Scalar> ParseTimestampLiteral(std::string_view text, std::optional<TimeUnit> unit);

}  // namespace wimble
