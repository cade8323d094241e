#include "expr/evaluator.h"

#include "array/builder.h"
#include "expr/values/vectors.h"

namespace wimble {

using enum Node::Kind;

Array Evaluator::Run(const Node& node, const Bitmap& rows) {
  switch (node.kind) {
    case kInput:
    case kLocal:
      return leaves_.at(&node);
    case kConstant:
      return Repeat(node.constant(), rows.size(), memory_);
    case kAnd:
    case kOr:
      return RunJunction(node, rows);
    case kNot:
    case kIsNull:
    case kTest:
      return RunUnary(node, rows);
    case kCase:
    case kCoalesce:
      return RunChoice(node, rows);
    case kWith:
      return RunWith(node, rows);
    default:
      return RunCall(node, rows);
  }
}

// The methods stay out of line, so that each level of the recursion holds only its own frame.

[[gnu::noinline]] Array Evaluator::RunJunction(const Node& node, const Bitmap& rows) {
  const bool deciding = node.kind == kOr;
  Bitmap undecided = Copy(rows);
  Bitmap valid(memory_, rows.size(), true);
  for (const NodePtr& term : node.arguments) {
    const Array result = Run(*term, node.traits.strict ? rows : undecided);
    undecided.AndNot(RowsWhere(result, deciding, memory_));
    if (const Validity term_valid = result.CopyValidity(memory_)) valid.And(*term_valid);
    if (!node.traits.strict && undecided.Count() == 0) break;
  }
  if (!node.traits.strict) valid.OrNot(undecided);
  if (deciding) undecided.Invert();
  return KeepOnly(MakeBooleans(std::move(undecided)), valid);
}

[[gnu::noinline]] Array Evaluator::RunUnary(const Node& node, const Bitmap& rows) {
  const Array operand = Run(*node.arguments[0], rows);
  Bitmap bits(memory_);
  if (node.kind == kIsNull) {
    bits = ValidRows(operand, memory_);
    bits.Invert();
  } else if (node.kind == kNot) {
    bits = RowsWhere(operand, false, memory_);
  } else {
    Evaluate(node.test(), operand, bits, memory_);
  }
  Array result = MakeBooleans(std::move(bits));
  if (node.traits.strict) result.validity = operand.validity;
  return result;
}

// Collects each branch's rows in turn, and then puts them in order.
[[gnu::noinline]] Array Evaluator::RunChoice(const Node& node, const Bitmap& rows) {
  const auto collected = MakeBuilder(node.type, memory_);
  collected->AppendNulls(1);
  Vec<uint32_t> order(memory_, rows.size(), 0);
  Bitmap remaining = Copy(rows);
  for (size_t i = 0; i < node.arguments.size() && remaining.Count() != 0; ++i) {
    Bitmap chosen = Copy(remaining);
    if (node.kind == kCase && i + 1 < node.arguments.size()) {
      chosen.And(RowsWhere(Run(*node.arguments[i++], remaining), true, memory_));
      if (chosen.Count() == 0) continue;
    }
    const Array values = Run(*node.arguments[i], chosen);
    if (node.kind == kCoalesce) chosen.And(ValidRows(values, memory_));
    const Vec<uint32_t> picks = chosen.ToIndices();
    if (picks.size() == rows.size()) return values;
    auto position = static_cast<uint32_t>(collected->length());
    for (const uint32_t row : picks) order[row] = position++;
    collected->AppendPicked(values, picks);
    remaining.AndNot(chosen);
  }
  return Take(collected->Finish(), order, memory_);
}

[[gnu::noinline]] Array Evaluator::RunWith(const Node& node, const Bitmap& rows) {
  Set(*node.arguments[1], Run(*node.arguments[0], rows));
  Array result = Run(*node.arguments[2], rows);
  leaves_.erase(node.arguments[1].get());
  return result;
}

[[gnu::noinline]] Array Evaluator::RunCall(const Node& node, const Bitmap& rows) {
  std::vector<Array> arguments;
  Bitmap needed = Copy(rows);
  for (size_t i = 0; i + node.traits.held < node.arguments.size(); ++i) {
    const Array& argument = arguments.emplace_back(Run(*node.arguments[i], rows));
    if (!node.traits.strict) continue;
    if (const Validity valid = argument.CopyValidity(memory_)) needed.And(*valid);
  }
  return KeepOnly(std::get<Kernel>(node.detail)({arguments, needed, node.type, memory_}), needed);
}

}  // namespace wimble
