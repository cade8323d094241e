// Runs a tree of nodes over arrays, a whole node at a time.
//
// A branch is not run on a gathered copy of its rows. It gets a bitmap of the rows that it applies
// to, and what it gives for the others is ignored.
#pragma once

#include <unordered_map>

#include "expr/node.h"

namespace wimble {

class Evaluator {
 public:
  explicit Evaluator(Memory& memory) : memory_(memory) {}

  // Supplies an input or a local.
  void Set(const Node& leaf, Array values) { leaves_.insert_or_assign(&leaf, std::move(values)); }

  // The result has a row for each bit of `rows`. Those of clear bits are arbitrary.
  Array Run(const Node& node, const Bitmap& rows);

 private:
  Array RunJunction(const Node& node, const Bitmap& rows);
  Array RunUnary(const Node& node, const Bitmap& rows);
  Array RunChoice(const Node& node, const Bitmap& rows);
  Array RunWith(const Node& node, const Bitmap& rows);
  Array RunCall(const Node& node, const Bitmap& rows);

  Memory& memory_;
  std::unordered_map<const Node*, Array> leaves_;
};

}  // namespace wimble
