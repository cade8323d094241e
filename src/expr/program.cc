#include "expr/program.h"

#include <unordered_set>

#include "array/builder.h"
#include "expr/binder.h"
#include "expr/coercion.h"
#include "expr/evaluator.h"

namespace wimble {
namespace {

class TreeProgram final : public Program {
 public:
  explicit TreeProgram(NodePtr root) : root_(std::move(root)) {
    std::unordered_set<const Node*> seen;
    CollectInputs(*root_, seen);
  }

  const TypePtr& type() const override { return root_->type; }
  std::span<const FieldPath> inputs() const override { return paths_; }
  bool is_reference() const override { return root_->kind == Node::Kind::kInput; }
  std::string ToString() const override { return wimble::ToString(*root_); }

  Array Run(std::span<const Array> inputs, uint64_t length, Memory& memory) const override {
    assert(inputs.size() == leaves_.size());
    if (is_reference()) return inputs[0];
    if (length == 0) return MakeNulls(type(), 0, memory);
    if (length >= UINT32_MAX)
      throw LimitError("an expression cannot run on {} rows at once", length);
    Evaluator evaluator(memory);
    for (size_t i = 0; i < inputs.size(); ++i) evaluator.Set(*leaves_[i], inputs[i]);
    return evaluator.Run(*root_, Bitmap(memory, length, true));
  }

 private:
  void CollectInputs(const Node& node, std::unordered_set<const Node*>& seen) {
    if (node.kind == Node::Kind::kInput && seen.insert(&node).second) {
      leaves_.push_back(&node);
      paths_.push_back(node.field());
    }
    for (const NodePtr& argument : node.arguments) CollectInputs(*argument, seen);
  }

  NodePtr root_;
  std::vector<const Node*> leaves_;
  std::vector<FieldPath> paths_;
};

}  // namespace

ProgramPtr MakeProgram(NodePtr root) { return std::make_shared<TreeProgram>(std::move(root)); }

ProgramPtr Bind(const Expression& expression, const Schema& schema, Memory& memory) {
  return MakeProgram(Settle(Binder(schema, memory).Bind(expression), memory));
}

}  // namespace wimble
