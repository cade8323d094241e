#include "expr/binder.h"

#include <chrono>

#include "expr/functions/function.h"
#include "expr/suggestion.h"
#include "expr/values/unicode.h"

namespace wimble {
namespace {

using Syntax = Expression::Kind;

// Indexing the names costs about as much as this many scans of them.
constexpr size_t kLookupsBeforeIndexing = 32;

std::string SuggestChild(const Type& parent, std::string_view name) {
  Suggestion suggestion(name);
  for (const Field& child : parent.children) suggestion.Consider(child.name);
  return suggestion.ToString();
}

[[noreturn]] void ThrowUnknownColumn(const Type& columns, std::string_view name) {
  throw InvalidArgumentError("no column named '{}'{}", name, SuggestChild(columns, name));
}

// The size of the longest part of `path`, ending at a dot or at its end, that names a child.
size_t LongestChildName(const Type& parent, std::string_view path) {
  size_t longest = std::string_view::npos;
  for (const Field& child : parent.children) {
    const size_t size = child.name.size();
    const bool fits = path.starts_with(child.name) && (size == path.size() || path[size] == '.');
    if (fits && (longest == std::string_view::npos || size > longest)) longest = size;
  }
  return longest == std::string_view::npos ? path.find('.') : longest;
}

}  // namespace

NodePtr Binder::Bind(const Expression& expression) {
  return expression.kind == Syntax::kCall ? BindCall(expression) : BindName(expression);
}

[[gnu::noinline]] NodePtr Binder::BindName(const Expression& expression) {
  if (expression.kind == Syntax::kLiteral || expression.kind == Syntax::kNumeral) {
    return Constant(expression.literal, expression.kind == Syntax::kNumeral);
  }
  const std::string& name = expression.name;
  auto column = FindColumn(name);
  if (!column && expression.kind == Syntax::kBareName) column = FindColumnInAnyCase(name);
  if (column) return Input({*column}, columns_.children[*column]);
  if (expression.kind == Syntax::kNameOrText) return Constant(StringScalar(name));
  if (expression.kind == Syntax::kDottedPath) return BindDottedPath(name);
  ThrowUnknownColumn(columns_, name);
}

NodePtr Binder::BindDottedPath(std::string_view path) {
  std::string_view name = path.substr(0, LongestChildName(columns_, path));
  const auto column = FindColumn(name);
  if (!column) ThrowUnknownColumn(columns_, path);
  NodePtr node = Input({*column}, columns_.children[*column]);
  while (name.size() < path.size()) {
    path.remove_prefix(name.size() + 1);
    name = path.substr(0, LongestChildName(*node->type, path));
    node = Member(node, name);
  }
  return node;
}

NodePtr Binder::BindCall(const Expression& expression) {
  const Function& function = FindFunction(expression);
  CallSite site{*this, expression};
  site.arguments.reserve(expression.arguments.size());
  for (const ExpressionPtr& argument : expression.arguments) {
    site.arguments.push_back(Bind(*argument));
  }
  return function.bind(site);
}

NodePtr Binder::Member(const NodePtr& parent, std::string_view name) {
  if (parent->type->id != TypeId::kStruct) {
    throw InvalidArgumentError("{} has no field '{}': it is of type {}", ToString(*parent), name,
                               ToString(*parent->type));
  }
  if (const auto index = parent->type->FindChild(name)) return Member(parent, *index);
  throw InvalidArgumentError("{} has no field '{}'{}", ToString(*parent), name,
                             SuggestChild(*parent->type, name));
}

NodePtr Binder::Member(const NodePtr& parent, size_t index) {
  if (parent->type->id != TypeId::kStruct || index >= parent->type->children.size()) {
    throw InvalidArgumentError("{} has no field at position {}", ToString(*parent), index);
  }
  const Field& field = parent->type->children[index];
  if (parent->kind == Node::Kind::kInput) {
    FieldPath path = parent->field();
    path.push_back(index);
    return Input(std::move(path), field, parent->name);
  }
  const auto kernel = [index](const Batch& batch) { return batch.arguments[0].children[index]; };
  return Call("get_field", field.type, {parent, Constant(StringScalar(field.name))}, {.held = 1},
              kernel, memory_);
}

int64_t Binder::Now() {
  if (!now_) {
    now_ = std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
  }
  return *now_;
}

std::optional<size_t> Binder::FindColumn(std::string_view name) {
  if (++lookups_ < kLookupsBeforeIndexing) return columns_.FindChild(name);
  if (lookups_ == kLookupsBeforeIndexing) {
    for (size_t i = 0; i < columns_.children.size(); ++i) {
      by_name_.emplace(columns_.children[i].name, i);
    }
  }
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<size_t> Binder::FindColumnInAnyCase(const std::string& name) {
  if (const auto known = by_other_case_.find(name); known != by_other_case_.end()) {
    return known->second;
  }
  std::optional<size_t> found;
  for (size_t i = 0; i < columns_.children.size(); ++i) {
    if (!EqualsIgnoringAsciiCase(columns_.children[i].name, name)) continue;
    if (found) {
      throw InvalidArgumentError("'{}' could be the column '{}' or '{}'", name,
                                 columns_.children[*found].name, columns_.children[i].name);
    }
    found = i;
  }
  if (found) by_other_case_.emplace(name, *found);
  return found;
}

NodePtr Binder::Input(FieldPath path, const Field& field, std::string_view parent_name) {
  NodePtr& node = inputs_[path];
  if (!node) {
    node = std::make_shared<const Node>(
        Node{.kind = Node::Kind::kInput,
             .type = PlainType(field.type),
             .name = path.size() == 1 ? field.name : Format("{}.{}", parent_name, field.name),
             .detail = std::move(path)});
  }
  return node;
}

}  // namespace wimble
