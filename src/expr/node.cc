#include "expr/node.h"

#include <algorithm>

#include "expr/evaluator.h"
#include "expr/value_sets.h"

namespace wimble {
namespace {

using enum Node::Kind;

const TypePtr& BoolType() { return MakeType(TypeId::kBool); }

// Whether using it twice costs nothing more once tests have looked through its casts.
bool IsCheap(const Node& node) {
  if (node.traits.keeps != Keeps::kNothing) return IsCheap(*node.arguments[0]);
  return node.kind == kInput || node.kind == kLocal || node.kind == kConstant;
}

NodePtr Junction(Node::Kind kind, Nodes terms, Memory& memory) {
  const Int256 deciding = kind == kOr ? 1 : 0;
  Nodes flat;
  flat.reserve(terms.size());
  for (NodePtr& term : terms) {
    if (term->kind == kind && !term->traits.strict) {
      flat.insert(flat.end(), term->arguments.begin(), term->arguments.end());
    } else if (!term->is_constant() || term->is_null()) {
      flat.push_back(std::move(term));
    } else if (term->constant().exact() == deciding) {
      return term;
    }
  }
  MergeEqualities(flat, /*negated=*/kind == kAnd, memory);
  if (flat.empty()) return Constant(BoolScalar(kind == kAnd));
  if (flat.size() == 1) return flat[0];
  return MakeNode(
      {kind, BoolType(), kind == kOr ? "OR" : "AND", std::move(flat), {.strict = false}}, memory);
}

}  // namespace

NodePtr MakeNode(Node node, Memory& memory) {
  bool foldable = true;
  for (const NodePtr& argument : node.arguments) {
    const bool always_null = argument->is_null() || argument->type->id == TypeId::kNull;
    if (node.traits.strict && always_null) return Constant({node.type}, node.traits.loose);
    node.traits.fallible |= argument->traits.fallible;
    node.traits.is_volatile |= argument->traits.is_volatile;
    foldable &= argument->is_constant();
  }
  if (foldable && !node.traits.is_volatile) {
    try {
      const Array value = Evaluator(memory).Run(node, Bitmap(memory, 1, true));
      return Constant(ScalarAt(value, 0), node.traits.loose);
    } catch (const InvalidArgumentError&) {
      node.traits.fallible = true;  // It will throw again if a row ever needs it.
    }
  }
  return std::make_shared<const Node>(std::move(node));
}

NodePtr Constant(Scalar value, bool loose) {
  return std::make_shared<const Node>(Node{.kind = kConstant,
                                           .type = value.type,
                                           .traits = {.loose = loose},
                                           .detail = std::move(value)});
}

NodePtr Local(TypePtr type, std::string name) {
  return std::make_shared<const Node>(Node{kLocal, std::move(type), std::move(name)});
}

NodePtr Call(std::string_view name, TypePtr type, Nodes arguments, Traits traits, Kernel kernel,
             Memory& memory) {
  return MakeNode(
      {kCall, std::move(type), std::string(name), std::move(arguments), traits, std::move(kernel)},
      memory);
}

NodePtr Test(NodePtr operand, Predicate predicate, Memory& memory) {
  predicate.type = operand->type;
  return MakeNode({kTest, BoolType(), "", {std::move(operand)}, {}, std::move(predicate)}, memory);
}

NodePtr And(Nodes terms, Memory& memory) { return Junction(kAnd, std::move(terms), memory); }
NodePtr Or(Nodes terms, Memory& memory) { return Junction(kOr, std::move(terms), memory); }

NodePtr Not(NodePtr operand, Memory& memory) {
  if (operand->kind == kNot) return operand->arguments[0];
  if (operand->kind != kTest) return MakeNode({kNot, BoolType(), "NOT", {operand}}, memory);
  const Predicate& test = operand->test();
  return Test(operand->arguments[0], {.test = test.test, .negated = !test.negated}, memory);
}

NodePtr IsNull(NodePtr operand, Memory& memory) {
  if (operand->type->id == TypeId::kNull) return Constant(BoolScalar(true));
  while (operand->traits.keeps != Keeps::kNothing) operand = operand->arguments[0];
  return MakeNode({kIsNull, BoolType(), "IS NULL", {operand}, {.strict = false}}, memory);
}

NodePtr With(NodePtr value, FunctionRef<NodePtr(const NodePtr&)> body, Memory& memory) {
  if (IsCheap(*value)) return body(value);
  const auto local = std::make_shared<const Node>(
      Node{kLocal, value->type, ToString(*value), {}, {.loose = value->traits.loose}});
  NodePtr result = body(local);
  if (result->is_constant()) return result;
  const Traits traits{.strict = false, .loose = result->traits.loose};
  return MakeNode({kWith, result->type, "", {value, local, result}, traits}, memory);
}

}  // namespace wimble
