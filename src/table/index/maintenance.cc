#include "table/index/maintenance.h"

#include "table/commit/commit.h"
#include "table/commit/coverage.h"
#include "table/index/build.h"

namespace wimble::table {
namespace {

const index::IndexKind& RequireKind(std::string_view name) {
  if (const index::IndexKind* kind = index::FindKind(name)) return *kind;
  throw UnsupportedError(
      "'{}' indexes are not supported; the kinds are BTREE, BITMAP, LABEL_LIST and ZONEMAP", name);
}

FieldChain RequireColumn(const FieldList& list, std::string_view path) {
  try {
    return RequireFieldInAnyCase(list, path);
  } catch (const InvalidArgumentError& error) {
    throw UnknownColumnError("{}", error.what());
  }
}

// Older versions may still need the files of an index that this one lacks.
void CheckUuidIsFree(const Table& table, const Uuid& uuid) {
  const Location folder = table.LocateIndex({.uuid = uuid});
  if (std::ranges::count(table.manifest().indexes, uuid, &IndexEntry::uuid) != 0 ||
      !folder.store->ListTree(folder.path).empty()) {
    throw InvalidArgumentError("the table already has an index with the UUID {}", uuid.ToString());
  }
}

SegmentRecipe MakeRecipe(const Table& table, const IndexOptions& options) {
  if (options.uuid) CheckUuidIsFree(table, *options.uuid);
  const index::IndexKind& kind = RequireKind(options.kind);
  const FieldChain field = RequireColumn(table.fields(), options.column);
  if (const TypePtr type = IndexedType(field); !type || !kind.accepts(*type)) {
    throw ColumnTypeError(
        "column '{}', of {}, cannot have a {} index, which needs {}numbers, "
        "booleans, times, strings or binaries outside any list, JSON or blob",
        options.column, ToString(*field.back()->arrow.type), kind.name,
        &kind == &index::kLabelList ? "a list of " : "");
  }
  SegmentRecipe recipe{.name = options.name.value_or(FieldPathText(field) + "_idx"),
                       .kind = &kind,
                       .field = field,
                       .uuid = options.uuid};
  if (recipe.name.empty() || IndexEntry{.name = recipe.name}.is_system()) {
    throw InvalidArgumentError("'{}' cannot name an index", recipe.name);
  }
  for (const auto& [key, value] : options.parameters) {
    if (key.empty() || key != kind.block_option) {
      throw InvalidArgumentError("a {} index has no parameter '{}'", kind.name, key);
    }
    if (value == 0 || value > UINT32_MAX) {
      throw InvalidArgumentError("{} must be from 1 to {}", key, UINT32_MAX);
    }
    recipe.block_rows = value;
  }
  return recipe;
}

std::vector<IndexEntry> SegmentsNamed(const Table& table, std::string_view name) {
  std::vector<IndexEntry> entries = table.manifest().indexes;
  std::erase_if(entries,
                [&](const IndexEntry& one) { return one.name != name || one.is_system(); });
  return entries;
}

std::vector<FragmentEntry> EntriesOf(const Table& table, const Roaring& ids) {
  std::vector<FragmentEntry> entries;
  for (size_t i = 0; i < table.fragments().size(); ++i) {
    if (ids.Contains(table.fragments()[i].id)) entries.push_back(table.fragments().Entry(i));
  }
  return entries;
}

// Whether it is sound for all that it covers.
bool IsTrusted(const Table& table, const IndexSegment& segment) {
  try {
    return *segment.TrustedFragments() == CoveredFragments(table, segment.entry());
  } catch (const CorruptError&) {
    return false;
  }
}

// `segments` are all those of one index, oldest first.
void OptimizeOne(Draft& draft, std::span<const IndexSegment> segments,
                 const OptimizeIndexOptions& options, const StopToken& stop,
                 op::CreateIndex& change) {
  const Table& table = draft.table();
  Roaring wanted = FragmentIds(table);
  Roaring uncovered = wanted;
  std::vector<IndexEntry> merged;
  for (size_t i = 0; i < segments.size(); ++i) {
    const Roaring covered = CoveredFragments(table, segments[i].entry());
    const bool is_sound = !covered.empty() && IsTrusted(table, segments[i]);
    if (is_sound) uncovered = uncovered.Subtract(covered);
    if (is_sound && segments.size() - i > options.segments_to_merge.value_or(UINT64_MAX)) {
      wanted = wanted.Subtract(covered);
    } else {
      merged.push_back(segments[i].entry());
    }
  }

  std::vector<std::vector<FragmentEntry>> groups(1);
  uint64_t group_rows = 0;
  for (FragmentEntry& fragment : EntriesOf(table, wanted)) {
    group_rows += fragment.physical_rows;
    if (!groups.back().empty() && group_rows > options.max_rows_per_segment.value_or(UINT64_MAX)) {
      groups.emplace_back();
      group_rows = fragment.physical_rows;
    }
    groups.back().push_back(std::move(fragment));
  }
  if (uncovered.empty() && merged.size() <= groups.size()) return;

  const SegmentRecipe recipe = SegmentRecipe::Of(segments.back());
  for (std::vector<FragmentEntry>& group : groups) {
    change.added.push_back(BuildSegment(draft, recipe, std::move(group), stop));
  }
  change.removed.insert(change.removed.end(), merged.begin(), merged.end());
}

TablePtr OptimizeOnce(const Table& table, const OptimizeIndexOptions& options,
                      const StopToken& stop) {
  std::map<std::string, std::vector<IndexSegment>> indexes;
  std::vector<std::string> foreign;
  for (const IndexEntry& entry : table.manifest().indexes) {
    if (options.names && std::ranges::count(*options.names, entry.name) == 0) continue;
    if (std::optional<IndexSegment> segment = IndexSegment::Of(table, entry)) {
      indexes[entry.name].push_back(std::move(*segment));
    } else if (options.names) {
      throw UnsupportedError("index '{}' is of a kind that Wimble cannot build", entry.name);
    } else {
      foreign.push_back(entry.name);
    }
  }
  for (const std::string& name : foreign) indexes.erase(name);

  Draft draft(table);
  op::CreateIndex change;
  for (const auto& [name, segments] : indexes) OptimizeOne(draft, segments, options, stop, change);
  if (change.added.empty()) return table.shared_from_this();
  return Commit(draft, std::move(change), {}, stop);
}

}  // namespace

TablePtr CreateIndex(const Table& table, const IndexOptions& options, const StopToken& stop) {
  return RetryOnConflict(table, {}, stop, [&](const Table& base) {
    const SegmentRecipe recipe = MakeRecipe(base, options);
    op::CreateIndex change{.removed = SegmentsNamed(base, recipe.name)};
    for (const IndexEntry& old : change.removed) {
      if (old.fields.empty() || old.fields[0] != recipe.field.back()->id) {
        throw IndexNameError("index '{}' already exists, on another column", recipe.name);
      }
      if (!options.replace) {
        throw IndexNameError("index '{}' already exists, and replace is off", recipe.name);
      }
    }
    Draft draft(base);
    auto fragments = options.train ? base.fragments().Entries() : std::vector<FragmentEntry>();
    change.added = {BuildSegment(draft, recipe, std::move(fragments), stop)};
    return Commit(draft, std::move(change), {}, stop);
  });
}

TablePtr DropIndex(const Table& table, std::string_view name, const StopToken& stop) {
  return RetryOnConflict(table, {}, stop, [&](const Table& base) {
    op::CreateIndex change{.removed = SegmentsNamed(base, name)};
    if (change.removed.empty()) throw IndexNameError("index '{}' was not found", name);
    Draft draft(base);
    return Commit(draft, std::move(change), {}, stop);
  });
}

TablePtr OptimizeIndexes(const Table& table, const OptimizeIndexOptions& options,
                         const StopToken& stop) {
  return RetryOnConflict(table, {}, stop,
                         [&](const Table& base) { return OptimizeOnce(base, options, stop); });
}

void RemapIndexes(Draft& draft, op::Rewrite& rewrite, const StopToken& stop) {
  const Table& table = draft.table();
  // Other readers would take an entry's dead fragments to stand for live ones that it then lacks.
  if (HasReuseIndex(table)) return;
  for (const IndexEntry& entry : table.manifest().indexes) {
    const std::optional<IndexSegment> segment = IndexSegment::Of(table, entry);
    if (!segment || segment->holds_stable_ids()) continue;
    const Roaring covered = CoveredFragments(table, entry);
    Roaring kept = covered;
    std::vector<FragmentEntry> fragments;
    for (const op::Rewrite::Group& group : rewrite.groups) {
      if (!CoversWhole(covered, group)) continue;
      fragments.insert(fragments.end(), group.new_fragments.begin(), group.new_fragments.end());
      for (const FragmentEntry& old : group.old_fragments) kept.Remove(old.id);
    }
    if (fragments.empty()) continue;
    std::ranges::move(EntriesOf(table, kept), std::back_inserter(fragments));
    std::ranges::sort(fragments, {}, &FragmentEntry::id);
    rewrite.indexes.push_back(
        {entry.uuid, BuildSegment(draft, SegmentRecipe::Of(*segment), std::move(fragments), stop)});
  }
}

}  // namespace wimble::table
