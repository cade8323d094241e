#include "write/leaf.h"

#include <algorithm>

#include "array/weight.h"
#include "write/canonical.h"

namespace wimble {
namespace {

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

TypePtr IntervalParts(TypeId interval) {
  const auto part = [](std::string name, TypeId id = TypeId::kInt32) {
    return Field{std::move(name), MakeType(id), false};
  };
  if (interval == TypeId::kMonthInterval) return MakeType(TypeId::kInt32);
  if (interval == TypeId::kDayTimeInterval) {
    return MakeStructType({part("days"), part("milliseconds")});
  }
  return MakeStructType({part("months"), part("days"), part("nanoseconds", TypeId::kInt64)});
}

void RefuseDuplicates(const std::vector<Field>& fields, std::string_view format) {
  std::vector<std::string_view> names;
  for (const Field& field : fields) names.push_back(field.name);
  std::sort(names.begin(), names.end());
  const auto twice = std::adjacent_find(names.begin(), names.end());
  if (twice != names.end()) {
    throw UnsupportedError("a {} file cannot hold two fields named '{}'", format, *twice);
  }
}

}  // namespace wimble
