#include "vortex/write/leaves.h"

#include "vortex/compress/canonical.h"
#include "vortex/write/weight.h"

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

uint64_t ExtraWeightAt(const Array& array, std::span<const Leaf::Step> path, RowRange rows) {
  if (path.empty()) return ExtraWeight(array, rows);
  return SumOverValid(array, rows, [&](RowRange valid) {
    return ExtraWeightAt(array.children[path[0].field], path.subspan(1), valid);
  });
}

}  // namespace

uint64_t Leaf::Weigh(std::span<const BatchPart> parts) const {
  uint64_t weight = 0;
  for (const auto& [batch, rows] : parts) {
    weight += rows.size() * row_weight + (varies ? ExtraWeightAt(*batch, path, rows) : 0);
  }
  return weight;
}

Array Leaf::Gather(std::span<const BatchPart> parts, Memory& memory) const {
  std::vector<ArrayPart> level;
  uint64_t row_count = 0;
  for (const auto& [batch, rows] : parts) {
    level.push_back({batch.get(), rows});
    row_count += rows.size();
  }
  Validity visible;
  for (const Step& step : path) {
    for (ArrayPart& part : level) part.array = &part.array->children[step.field];
    if (&step == &path.back() && !is_validity) return MakeCanonical(stored, level, visible, memory);
    visible = PresentRows(level, step.nullable, visible, memory);
  }
  if (!visible) visible.emplace(memory, row_count, true);
  return {.type = stored.type, .length = row_count, .values = visible->Finish()};
}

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
