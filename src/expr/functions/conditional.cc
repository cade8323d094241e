// Choices between values. Only the chosen branch is computed for a row.

#include <array>

#include "expr/coercion.h"
#include "expr/compare.h"
#include "expr/functions/function.h"

namespace wimble {
namespace {

using enum Dialect;

// `results` has one more than `conditions`, for the rows where none holds.
NodePtr Case(const CallSite& site, const Nodes& conditions, Nodes results) {
  const Traits traits{.strict = false, .loose = IsLoose(results)};
  Unify(results, site.is_sql() && site.name() != "nullif" ? "CASE" : site.name(), site.dialect(),
        site.memory());
  Nodes arguments;
  for (size_t i = 0; i < conditions.size(); ++i) {
    arguments.push_back(conditions[i]);
    arguments.push_back(results[i]);
  }
  arguments.push_back(results.back());
  return MakeNode({Node::Kind::kCase, results[0]->type, "CASE", std::move(arguments), traits},
                  site.memory());
}

// `condition` turns each WHEN into a boolean.
NodePtr BindBranches(const CallSite& site, size_t first,
                     FunctionRef<NodePtr(const NodePtr&)> condition) {
  Nodes conditions;
  Nodes results;
  for (size_t i = first; i + 1 < site.size(); i += 2) {
    conditions.push_back(condition(site.arguments[i]));
    results.push_back(site.arguments[i + 1]);
  }
  results.push_back(site.arguments.back());
  return Case(site, conditions, std::move(results));
}

NodePtr BindCase(CallSite& site) {
  return BindBranches(site, 0, [](const NodePtr& when) { return AsCondition(when, "WHEN"); });
}

NodePtr BindCaseOf(CallSite& site) {
  const auto choose = [&](const NodePtr& value) {
    return BindBranches(site, 1, [&](const NodePtr& when) {
      return Compare(Comparison::kEqual, value, when, kSql, site.memory());
    });
  };
  return With(site.arguments[0], choose, site.memory());
}

// Unlike CASE, it is null where the condition is.
NodePtr BindIfElse(CallSite& site) {
  const NodePtr& then = site.arguments[1];
  const NodePtr& otherwise = site.arguments[2];
  if (otherwise->is_null()) return Case(site, {site.Boolean(0)}, {then, otherwise});
  const auto choose = [&](const NodePtr& condition) {
    return Case(site, {condition, Not(condition, site.memory())}, {then, otherwise, Constant({})});
  };
  return With(site.Boolean(0), choose, site.memory());
}

NodePtr BindCoalesce(CallSite& site) {
  const Traits traits{.strict = false, .loose = IsLoose(site.arguments)};
  Unify(site.arguments, site.name(), site.dialect(), site.memory());
  return MakeNode(
      {Node::Kind::kCoalesce, site.arguments[0]->type, "coalesce", site.arguments, traits},
      site.memory());
}

NodePtr BindNullIf(CallSite& site) {
  const auto choose = [&](const NodePtr& value) {
    return Case(site, {Compare(Comparison::kEqual, value, site.arguments[1], kSql, site.memory())},
                {Constant({}, true), value});
  };
  return With(site.arguments[0], choose, site.memory());
}

// The greater or lesser of two values of one type. A null loses, and in pyarrow so does a NaN.
NodePtr Better(const CallSite& site, Comparison op, NodePtr first, NodePtr second, bool loose) {
  Memory& memory = site.memory();
  const bool skip_nulls = site.BoolOption("skip_nulls", true);
  const auto with_first = [&](const NodePtr& a) {
    const auto choose = [&](const NodePtr& b) {
      Nodes reasons{Compare(op, b, a, site.dialect(), memory), IsNull(skip_nulls ? a : b, memory)};
      if (!site.is_sql() && a->type->is_float()) {
        reasons.push_back(And(
            {Compare(Comparison::kNotEqual, a, a, kArrow, memory), Not(IsNull(b, memory), memory)},
            memory));
      }
      return MakeNode({Node::Kind::kCase,
                       a->type,
                       "CASE",
                       {Or(std::move(reasons), memory), b, a},
                       {.strict = false, .loose = loose}},
                      memory);
    };
    return With(second, choose, memory);
  };
  return With(std::move(first), with_first, memory);
}

// Plays the arguments off in rounds, which keeps the tree shallow.
template <Comparison kOp>
NodePtr BindExtreme(CallSite& site) {
  Nodes& nodes = site.arguments;
  const bool loose = IsLoose(nodes);
  Unify(nodes, site.name(), site.dialect(), site.memory());
  for (size_t step = 1; step < nodes.size(); step *= 2) {
    for (size_t i = 0; i + step < nodes.size(); i += 2 * step) {
      nodes[i] = Better(site, kOp, nodes[i], nodes[i + step], loose);
    }
  }
  return nodes[0];
}

constexpr auto kConditionalFunctions = std::to_array<Function>({
    {kSql, "CASE", 3, kAnyNumber, BindCase},
    {kSql, "CASE OF", 4, kAnyNumber, BindCaseOf},
    {kSql, "coalesce", 1, kAnyNumber, BindCoalesce},
    {kSql, "nvl", 2, 2, BindCoalesce},
    {kSql, "ifnull", 2, 2, BindCoalesce},
    {kSql, "nullif", 2, 2, BindNullIf},
    {kSql, "greatest", 1, kAnyNumber, BindExtreme<Comparison::kGreater>},
    {kSql, "least", 1, kAnyNumber, BindExtreme<Comparison::kLess>},
    {kArrow, "if_else", 3, 3, BindIfElse},
    {kArrow, "coalesce", 1, kAnyNumber, BindCoalesce},
    {kArrow, "max_element_wise", 1, kAnyNumber, BindExtreme<Comparison::kGreater>},
    {kArrow, "min_element_wise", 1, kAnyNumber, BindExtreme<Comparison::kLess>},
});

}  // namespace

std::span<const Function> ConditionalFunctions() { return kConditionalFunctions; }

}  // namespace wimble
