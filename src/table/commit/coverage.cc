#include "table/commit/coverage.h"

#include <algorithm>
#include <tuple>

#include "codecs/roaring.h"
#include "table/fields.h"

namespace wimble::table {
namespace {

using FieldPlace = std::tuple<int32_t, std::string_view, int32_t>;  // ID, file and column.

std::vector<FieldPlace> PlacesOfFields(const FragmentEntry& fragment) {
  std::vector<FieldPlace> places;
  for (const DataFileEntry& file : fragment.files) {
    for (size_t i = 0; i < std::min(file.fields.size(), file.columns.size()); ++i) {
      if (file.fields[i] >= 0) places.emplace_back(file.fields[i], file.path, file.columns[i]);
    }
  }
  std::ranges::sort(places);
  return places;
}

// Through the field itself, its ancestors or its descendants.
bool DependsOn(const IndexEntry& index, std::span<const int32_t> fields, const FieldList& schema) {
  const auto is_listed = [&](int32_t id) { return std::ranges::binary_search(fields, id); };
  return std::ranges::any_of(index.fields, [&](int32_t id) {
    const FieldChain chain = FindField(schema, id);
    return !chain.empty() && (std::ranges::any_of(chain, is_listed, &SchemaField::id) ||
                              std::ranges::any_of(FieldIds(chain.back()->children), is_listed));
  });
}

}  // namespace

std::vector<int32_t> RewrittenFields(const FragmentEntry& before, const FragmentEntry& after) {
  if (before.files == after.files) return {};
  std::vector<FieldPlace> moved;
  std::ranges::set_symmetric_difference(PlacesOfFields(before), PlacesOfFields(after),
                                        std::back_inserter(moved));
  std::vector<int32_t> fields;
  for (const auto& [id, file, column] : moved) {
    if (fields.empty() || fields.back() != id) fields.push_back(id);
  }
  return fields;
}

void Uncover(uint64_t fragment_id, std::span<const int32_t> fields, const FieldList& schema,
             std::vector<IndexEntry>& indexes, const FragmentList& fragments) {
  if (fields.empty()) return;
  const bool has_reuse_index = std::ranges::any_of(indexes, &IndexEntry::is_reuse_index);
  // One whose coverage is unknown cannot be told to cover less.
  std::erase_if(indexes, [&](const IndexEntry& index) {
    return !index.coverage && DependsOn(index, fields, schema);
  });
  for (IndexEntry& index : indexes) {
    if (!DependsOn(index, fields, schema)) continue;
    Roaring covered = Roaring::Parse(AsBytes(*index.coverage));
    covered.Remove(fragment_id);
    // Through a reuse index, a fragment that is gone may stand for this one.
    for (const uint32_t id : has_reuse_index ? covered.ToVector() : std::vector<uint32_t>()) {
      if (!fragments.Find(id)) covered.Remove(id);
    }
    index.coverage = covered.Serialize();
  }
}

bool MayCover(const IndexEntry& index, uint64_t fragment_id) {
  return !index.coverage || Roaring::Parse(AsBytes(*index.coverage)).Contains(fragment_id);
}

bool CoversWhole(const Roaring& covered, const op::Rewrite::Group& group) {
  const auto is_covered = [&](const FragmentEntry& old) { return covered.Contains(old.id); };
  return !group.old_fragments.empty() && std::ranges::all_of(group.old_fragments, is_covered);
}

void CarryCoverage(const op::Rewrite& rewrite, Manifest& manifest) {
  size_t remapped_count = 0;
  for (IndexEntry& index : manifest.indexes) {
    const auto remapped =
        std::ranges::find(rewrite.indexes, index.uuid, &op::Rewrite::RemappedIndex::old_uuid);
    if (remapped != rewrite.indexes.end()) {
      ++remapped_count;
      index.uuid = remapped->replacement.uuid;
      index.type_url = remapped->replacement.type_url;
      index.details = remapped->replacement.details;
      index.index_version = remapped->replacement.index_version;
      index.files = remapped->replacement.files;
      index.base.reset();
    } else if (!manifest.has_stable_row_ids() || index.StoresAddresses().value_or(true)) {
      continue;  // It still names the old fragments, which is how readers know to drop their rows.
    }
    if (index.is_system() || !index.coverage) continue;
    Roaring covered = Roaring::Parse(AsBytes(*index.coverage));
    for (const op::Rewrite::Group& group : rewrite.groups) {
      if (!CoversWhole(covered, group)) continue;
      for (const FragmentEntry& fragment : group.old_fragments) covered.Remove(fragment.id);
      for (const FragmentEntry& fragment : group.new_fragments) covered.Add(fragment.id);
    }
    index.coverage = covered.Serialize();
  }
  if (remapped_count != rewrite.indexes.size()) {
    throw InvalidArgumentError("a rewrite replaces an index that the table does not have");
  }
}

}  // namespace wimble::table
