#include "expr/condition.h"

#include <algorithm>
#include <map>

#include "array/builder.h"
#include "expr/binder.h"
#include "expr/coercion.h"
#include "expr/compare.h"
#include "expr/list_tests.h"
#include "expr/values/vectors.h"

namespace wimble {
namespace {

using Kind = Condition::Kind;

// Each narrows `range` to what `other` admits too.
void Intersect(IntegerRange& range, const IntegerRange& other) {
  range = {std::max(range.min, other.min), std::min(range.max, other.max)};
}
void Intersect(FloatRange& range, const FloatRange& other) {
  range = {std::max(range.min, other.min), std::min(range.max, other.max), range.nan && other.nan};
}
void Intersect(BytesRange& range, const BytesRange& other) {
  range.min = std::max(range.min, other.min);
  if (other.end && (!range.end || *other.end < *range.end)) range.end = other.end;
}

bool IsRange(const Predicate& predicate) {
  return std::holds_alternative<IntegerRange>(predicate.test) ||
         std::holds_alternative<FloatRange>(predicate.test) ||
         std::holds_alternative<BytesRange>(predicate.test);
}

// Builds an AND or an OR. What is said here of an AND holds for the negated terms of an OR.
class JunctionBuilder {
 public:
  explicit JunctionBuilder(Kind kind) : result_{.kind = kind} {}

  void Add(Condition term) {
    if (term.kind == result_.kind) {
      for (Condition& inner : term.terms) Add(std::move(inner));
    } else if (term.kind != Kind::kPredicate && term.kind != Kind::kProgram && term.terms.empty()) {
      decided_ = true;
    } else if (term.kind != Kind::kPredicate || term.fallible || !Merge(term)) {
      result_.fallible |= term.fallible;
      result_.terms.push_back(std::move(term));
    }
  }

  Condition Finish() && {
    if (decided_) return {.kind = is_or() ? Kind::kAnd : Kind::kOr};
    return std::move(result_.terms.size() == 1 ? result_.terms[0] : result_);
  }

 private:
  // Positions of earlier terms on one field.
  struct Earlier {
    size_t first;
    std::optional<size_t> range;
  };

  bool is_or() const { return result_.kind == Kind::kOr; }

  // Whether it only tests for null, and lets any value through to the other terms.
  bool IsNeutral(const Predicate& predicate) const {
    return std::holds_alternative<NoValue>(predicate.test) && predicate.negated != is_or();
  }

  // Folds `term` into an earlier one if it can, and otherwise notes where it will go.
  bool Merge(Condition& term) {
    const size_t position = result_.terms.size();
    const auto [entry, is_first] = by_field_.try_emplace(term.field, Earlier{position});
    Earlier& earlier = entry->second;
    const Predicate& added = term.predicate;
    const bool is_range = IsRange(added) && added.negated == is_or();
    Condition* into = is_first ? nullptr : &result_.terms[earlier.first];
    if (into != nullptr && IsNeutral(into->predicate)) {
      std::swap(*into, term);
      if (is_range) earlier.range = earlier.first;
    } else if (is_range && earlier.range) {
      into = &result_.terms[*earlier.range];
      std::visit(
          [&]<class Test>(Test& range) {
            if constexpr (requires { Intersect(range, range); }) {
              Intersect(range, std::get<Test>(added.test));
            }
          },
          into->predicate.test);
    } else if (into == nullptr || !IsNeutral(added)) {
      if (is_range) earlier.range = position;
      return false;
    }
    bool& matches_null = into->predicate.matches_null;
    matches_null =
        is_or() ? matches_null || added.matches_null : matches_null && added.matches_null;
    into->predicate.id = Predicate::NewId();
    return true;
  }

  Condition result_;
  bool decided_ = false;
  std::map<FieldPath, Earlier> by_field_;
};

// Its text is only the field's name until Describe has run.
Condition OnField(const Node& input, Predicate predicate) {
  predicate.type = input.type;
  return {.kind = Kind::kPredicate,
          .field = input.field(),
          .predicate = std::move(predicate),
          .text = input.name};
}

// A program of one field, as the test of an Opaque predicate.
struct ProgramTest {
  ProgramPtr program;
  NodePtr root;
  Bitmap operator()(const Array& values, Memory& memory) const {
    return RowsWhere(program->Run({&values, 1}, values.length, memory), true, memory);
  }
};

void Describe(Condition& condition) {
  for (Condition& term : condition.terms) Describe(term);
  if (condition.kind != Kind::kPredicate) return;
  const auto* opaque = std::get_if<Opaque>(&condition.predicate.test);
  const auto* test = opaque == nullptr ? nullptr : opaque->passes.target<ProgramTest>();
  condition.text =
      test != nullptr ? test->program->ToString() : ToString(condition.predicate, condition.text);
}

const Node* FirstInput(const Node& node) {
  if (node.kind == Node::Kind::kInput) return &node;
  for (const NodePtr& argument : node.arguments) {
    if (const Node* input = FirstInput(*argument)) return input;
  }
  return nullptr;
}

class Lowering {
 public:
  explicit Lowering(Memory& memory) : memory_(memory) {}

  // The rows where `node` is `wanted`, and so not null.
  Condition Where(const NodePtr& node, bool wanted) {
    using enum Node::Kind;
    if (node->kind == kNot) return Where(node->arguments[0], !wanted);
    if (node->kind == kAnd || node->kind == kOr) {
      const bool needs_all = (node->kind == kAnd) == wanted;
      if (needs_all || !node->traits.strict) return WhereJunction(*node, wanted, needs_all);
    }
    if (node->kind == kCase && node->arguments.size() == 3 && node->arguments[2]->is_null()) {
      return WhereGuarded(*node, wanted);
    }
    return WhereLeaf(node, wanted);
  }

 private:
  [[gnu::noinline]] Condition WhereJunction(const Node& node, bool wanted, bool needs_all) {
    JunctionBuilder junction(needs_all ? Kind::kAnd : Kind::kOr);
    for (const NodePtr& term : node.arguments) junction.Add(Where(term, wanted));
    return std::move(junction).Finish();
  }

  // For CASE WHEN guard THEN result END.
  [[gnu::noinline]] Condition WhereGuarded(const Node& node, bool wanted) {
    JunctionBuilder both(Kind::kAnd);
    both.Add(Where(node.arguments[0], true));
    both.Add(Where(node.arguments[1], wanted));
    return std::move(both).Finish();
  }

  [[gnu::noinline]] Condition WhereLeaf(const NodePtr& node, bool wanted) {
    using enum Node::Kind;
    if (node->is_constant()) {
      const bool holds = !node->is_null() && (node->constant().exact() != 0) == wanted;
      return {.kind = holds ? Kind::kAnd : Kind::kOr};
    }
    if (node->kind == kInput) {
      const Int128 value = wanted ? 1 : 0;
      return OnField(*node, {.test = IntegerRange{value, value}});
    }
    if (node->kind == kIsNull && node->arguments[0]->kind == kInput) {
      return OnField(*node->arguments[0], {.negated = !wanted, .matches_null = wanted});
    }
    if (node->kind == kTest && node->arguments[0]->kind == kInput) {
      const Predicate& test = node->test();
      const bool negated = test.negated == wanted;
      if (std::holds_alternative<NoValue>(test.test) && !negated) return {.kind = Kind::kOr};
      return OnField(*node->arguments[0], {.test = test.test, .negated = negated});
    }
    return WhereComputed(wanted ? node : Not(node, memory_));
  }

  Condition WhereComputed(const NodePtr& node) {
    const ProgramPtr program = MakeProgram(node);
    const bool fallible = node->traits.fallible;
    if (program->inputs().size() == 1 && !node->traits.is_volatile) {
      const Node& input = *FirstInput(*node);
      const ProgramTest test{program, node};
      try {
        const bool matches_null = test(MakeNulls(input.type, 1, memory_), memory_)[0];
        Condition leaf = OnField(input, {.test = Opaque{test}, .matches_null = matches_null});
        leaf.fallible = fallible;
        return leaf;
      } catch (const InvalidArgumentError&) {  // NOLINT(bugprone-empty-catch)
        // Whether it throws depends on whether a null comes, which only a program can wait to see.
      }
    }
    return {.kind = Kind::kProgram,
            .program = program,
            .fallible = fallible,
            .text = program->ToString()};
  }

  Memory& memory_;
};

}  // namespace

Condition Lower(const Expression& filter, const Schema& schema, Memory& memory) {
  const NodePtr root = AsCondition(Binder(schema, memory).Bind(filter), "a filter");
  Condition condition = Lowering(memory).Where(root, true);
  Describe(condition);
  return condition;
}

std::vector<ProgramPtr> NeededElements(const Predicate& predicate, Memory& memory) {
  const auto* opaque = std::get_if<Opaque>(&predicate.test);
  const auto* test = opaque == nullptr ? nullptr : opaque->passes.target<ProgramTest>();
  if (test == nullptr || predicate.negated || predicate.matches_null) return {};
  const Node& call = *test->root;
  const bool has_one = call.name == "array_has" || call.name == "array_contains";
  const bool has_all = call.name == "array_has_all";
  if (call.kind != Node::Kind::kCall || !(has_one || has_all || call.name == "array_has_any") ||
      call.arguments[0]->kind != Node::Kind::kInput || !call.arguments[1]->is_constant() ||
      call.arguments[1]->is_null()) {
    return {};
  }
  Nodes constants;
  if (has_one) {
    constants.push_back(call.arguments[1]);
  } else {
    for (const Scalar& item : call.arguments[1]->constant().items()) {
      if (!item.is_null()) constants.push_back(Constant(item));
    }
  }
  const auto element = std::make_shared<const Node>(Node{.kind = Node::Kind::kInput,
                                                         .type = predicate.type->children[0].type,
                                                         .name = "element",
                                                         .detail = FieldPath{0}});
  std::vector<ProgramPtr> needed;
  for (std::span rest(constants); !rest.empty(); rest = rest.subspan(has_all ? 1 : rest.size())) {
    const NodePtr among = In(element, has_all ? rest.first(1) : rest, Dialect::kSql, memory);
    if (!among->traits.fallible && !among->is_constant()) needed.push_back(MakeProgram(among));
  }
  return needed;
}

}  // namespace wimble
