// A filter in the form that a scan runs: ANDs and ORs of tests, with every NOT pushed down. Each
// node stands for the rows where it is TRUE, so the third value of SQL's logic is gone.
#pragma once

#include <string>
#include <vector>

#include "array/predicate.h"
#include "expr/program.h"

namespace wimble {

struct Condition {
  enum class Kind : uint8_t {
    kAnd,        // Of `terms`. With none, every row passes.
    kOr,         // Of `terms`. With none, no row does.
    kPredicate,  // `predicate` on `field`.
    kProgram,    // `program` gives true.
  };

  Kind kind = Kind::kAnd;
  std::vector<Condition> terms;
  FieldPath field;
  Predicate predicate;
  ProgramPtr program;

  // It, or a term of it, may throw on some value, as a division may. Such a term sees only the rows
  // that the terms written before it left undecided; the others may run in any order.
  bool fallible = false;

  // For plans: a leaf as a reader would write it.
  std::string text;
};

// Binds a filter and lowers all that it can to predicates. Throws as Bind does.
Condition Lower(const Expression& filter, const Schema& schema, Memory& memory);

}  // namespace wimble
