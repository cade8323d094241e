// Resolves an expression's names and types.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>

#include "expr/node.h"
#include "expr/syntax.h"

namespace wimble {

class Binder {
 public:
  // Both must outlive the binder.
  Binder(const Schema& schema, Memory& memory) : columns_(*schema.type), memory_(memory) {}

  NodePtr Bind(const Expression& expression);

  // The field of a struct with exactly this name, or at this position.
  NodePtr Member(const NodePtr& parent, std::string_view name);
  NodePtr Member(const NodePtr& parent, size_t index);

  Memory& memory() const { return memory_; }
  // Nanoseconds from the epoch; the same throughout one expression.
  int64_t Now();

 private:
  NodePtr BindName(const Expression& expression);
  NodePtr BindDottedPath(std::string_view path);
  NodePtr BindCall(const Expression& expression);

  std::optional<size_t> FindColumn(std::string_view name);
  std::optional<size_t> FindColumnInAnyCase(const std::string& name);
  NodePtr Input(FieldPath path, const Field& field, std::string_view parent_name = {});

  const Type& columns_;
  Memory& memory_;
  size_t lookups_ = 0;
  std::unordered_map<std::string_view, size_t> by_name_;  // Made once lookups are many.
  std::unordered_map<std::string, size_t> by_other_case_;
  std::map<FieldPath, NodePtr> inputs_;
  std::optional<int64_t> now_;
};

// `root` must have no unbound local.
ProgramPtr MakeProgram(NodePtr root);

}  // namespace wimble
