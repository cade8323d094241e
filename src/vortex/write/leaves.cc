#include "vortex/write/leaves.h"

#include "array/weight.h"

namespace wimble::vortex {
namespace {

void AddLeaves(const Type& exact, const Type& stored, const Leaf& parent,
               const Permissions& permissions, std::vector<Leaf>& leaves) {
  for (uint32_t i = 0; i < exact.children.size(); ++i) {
    const Field& field = exact.children[i];
    Leaf leaf = parent;
    leaf.name += (parent.path.empty() ? "" : ".") + field.name;
    leaf.path.push_back({i, field.nullable});
    if (!IsSplit(field, permissions)) {
      leaf.stored = stored.children[i];
      leaf.row_weight = RowWeight(*field.type);
      leaf.varies = WeightVaries(*field.type);
      leaves.push_back(std::move(leaf));
      continue;
    }
    if (field.nullable) {
      Leaf& validity = leaves.emplace_back(leaf);
      validity.stored = {.type = MakeType(TypeId::kBool), .nullable = false};
      validity.is_validity = true;
      validity.row_weight = RowWeight(*validity.stored.type);
      leaf.beneath_nullable = true;
    }
    AddLeaves(*field.type, *stored.children[i].type, leaf, permissions, leaves);
  }
}

}  // namespace

bool IsSplit(const Field& exact, const Permissions& permissions) {
  return exact.type->id == TypeId::kStruct && !exact.type->children.empty() &&
         (!exact.nullable || permissions.Has(Form::kNullableStructLayout));
}

std::vector<Leaf> FindLeaves(const Schema& exact, const Schema& stored,
                             const Permissions& permissions) {
  std::vector<Leaf> leaves;
  AddLeaves(*exact.type, *stored.type, Leaf{}, permissions, leaves);
  return leaves;
}

}  // namespace wimble::vortex
