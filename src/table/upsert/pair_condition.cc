#include "table/upsert/pair_condition.h"

#include <array>
#include <set>

#include "expr/values/vectors.h"

namespace wimble::table {

PairCondition::PairCondition(const Expression& expression, const Schema& source,
                             const Schema& target, Memory& memory) {
  const std::array<const Type*, 2> sides{source.type.get(), target.type.get()};
  std::vector<Field> columns{{"source", source.type, false}, {"target", target.type, false}};
  std::multiset<std::string_view> names{"source", "target"};
  for (const Type* side : sides) {
    for (const Field& field : side->children) names.insert(field.name);
  }
  // For each bare name, the path that spells it out.
  std::vector<FieldPath> spelt{{0}, {1}};
  for (size_t side = 0; side < sides.size(); ++side) {
    for (size_t i = 0; i < sides[side]->children.size(); ++i) {
      if (names.count(sides[side]->children[i].name) != 1) continue;
      columns.push_back(sides[side]->children[i]);
      spelt.push_back({side, i});
    }
  }

  program_ =
      WithErrorContext([] { return "in a condition on source.NAME and target.NAME"; },
                       [&] { return Bind(expression, MakeSchema(std::move(columns)), memory); });
  if (program_->type()->id != TypeId::kBool && program_->type()->id != TypeId::kNull) {
    throw InvalidArgumentError("the condition {} is of type {}, not boolean", ToString(),
                               wimble::ToString(*program_->type()));
  }
  for (const FieldPath& input : program_->inputs()) {
    FieldPath path = spelt[input[0]];
    path.insert(path.end(), input.begin() + 1, input.end());
    if (path.size() == 1) {
      throw InvalidArgumentError("the condition {} uses a whole row; name one of its columns",
                                 ToString());
    }
    inputs_.push_back({path[0] == 0 ? Side::kSource : Side::kTarget,
                       sides[path[0]]->children[path[1]].name,
                       {path.begin() + 2, path.end()}});
  }
}

Bitmap PairCondition::Test(std::vector<Array> columns, uint64_t pair_count, Memory& memory) const {
  if (pair_count == 0 || program_->type()->id == TypeId::kNull) return {memory, pair_count, false};
  for (size_t i = 0; i < inputs_.size(); ++i) {
    for (const size_t field : inputs_[i].within)
      columns[i] = StructField(columns[i], field, memory);
  }
  return RowsWhere(program_->Run(columns, pair_count, memory), true, memory);
}

}  // namespace wimble::table
