// Runs expressions and conditions on a struct array that stands for a table.
#pragma once

#include <string>
#include <vector>

#include "expr/condition.h"
#include "support/arrays.h"

namespace wimble {

Schema SchemaOf(const Array& table);
// A table of one row and no columns.
Array OneRow();

Array Compute(const std::string& sql, const Array& table = OneRow());
// The rows where it is true, by Bind and Run.
std::vector<bool> RowsByProgram(const std::string& sql, const Array& table);

Condition LowerSql(const std::string& sql, const Array& table);
// The rows that pass. Like a scan, it gives each term only the rows still undecided.
std::vector<bool> RowsByCondition(const Condition& condition, const Array& table);
// Leaves that are not closed-form predicates are marked: "opaque(...)", "program(...)".
std::string Print(const Condition& condition);

// "invalid: ...", "limit: ..." or "unsupported: ...", from computing it; or empty.
std::string ErrorOf(const std::string& sql, const Array& table = OneRow());

}  // namespace wimble
