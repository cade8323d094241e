#include "table/commit/conflicts.h"

#include <algorithm>

#include "table/commit/commit.h"
#include "table/commit/coverage.h"
#include "table/commit/key_filter.h"
#include "table/fields.h"
#include "table/history.h"

namespace wimble::table {
namespace {

template <class... Kinds>
bool IsAny(const Operation& operation) {
  return (std::holds_alternative<Kinds>(operation) || ...);
}

bool ShareKey(const std::optional<op::MapUpdate>& a, const std::optional<op::MapUpdate>& b) {
  if (!a || !b) return false;
  return a->replace || b->replace || std::ranges::any_of(a->entries, [&](const auto& ours) {
           return std::ranges::any_of(b->entries,
                                      [&](const auto& other) { return other.first == ours.first; });
         });
}

bool EditsSchemaMetadata(const Operation& operation) {
  const auto* update = std::get_if<op::UpdateConfig>(&operation);
  return update != nullptr && (update->schema_metadata || !update->field_metadata.empty());
}

// The fragments whose rows it deletes or moves, or whose files it changes.
std::vector<uint64_t> TouchedFragments(const op::Update& update) {
  std::vector<uint64_t> ids = update.removed;
  for (const FragmentEntry& fragment : update.updated) ids.push_back(fragment.id);
  return ids;
}

// What is about fragments' contents is left to Rebase, which compares the manifests themselves.
class Judge {
 public:
  Judge(const Table& base, const Operation& ours, const Table& landed, const Operation& theirs)
      : base_(base), ours_(ours), landed_(landed), theirs_(theirs) {}

  void Check() const {
    RetryIf(IsAny<op::Unknown, op::Clone>(theirs_), "is of an unknown kind");
    if (IsAny<op::Overwrite, op::Restore>(theirs_) &&
        !IsAny<op::Overwrite, op::Restore, op::UpdateConfig, op::UpdateBases>(ours_)) {
      throw ConflictError("{}", Describe("has replaced the table's rows"));
    }
    std::visit(*this, ours_);
  }

  void operator()(const op::Append& /*append*/) const { CheckNewRowsFit(); }
  void operator()(const op::Delete& /*deletion*/) const { RetryAfter<op::Merge>(); }

  void operator()(const op::Update& update) const {
    RetryAfter<op::Merge>();
    CheckNewRowsFit();
    const auto* other = std::get_if<op::Update>(&theirs_);
    if (other == nullptr || update.inserted_keys.empty()) return;
    RetryIf(other->inserted_keys.empty()
                ? !other->added.empty()
                : MayShareKeys(AsBytes(update.inserted_keys), AsBytes(other->inserted_keys)),
            "may have inserted the same keys");
  }

  void operator()(const op::Rewrite& rewrite) const {
    RetryAfter<op::Merge>();
    if (const auto* create = std::get_if<op::CreateIndex>(&theirs_)) CheckIndexed(*create, rewrite);
    for (const op::Rewrite::RemappedIndex& index : rewrite.indexes) {
      RetryIf(
          std::ranges::count(landed_.manifest().indexes, index.old_uuid, &IndexEntry::uuid) == 0,
          "has replaced an index that was being remapped");
    }
  }

  void operator()(const op::Merge& /*merge*/) const {
    RetryAfter<op::Append, op::Delete, op::Update, op::Rewrite, op::Merge, op::Project,
               op::DataReplacement>();
    RetryIf(EditsSchemaMetadata(theirs_), "has changed the schema's metadata");
  }

  void operator()(const op::Project& project) const {
    RetryAfter<op::Merge, op::Project>();
    RetryIf(EditsSchemaMetadata(theirs_), "has changed the schema's metadata");
    if (!project.preserves_nullability) RetryAfter<op::Append, op::Update, op::DataReplacement>();
  }

  void operator()(const op::CreateIndex& create) const {
    if (const auto* rewrite = std::get_if<op::Rewrite>(&theirs_)) CheckIndexed(create, *rewrite);
    const auto* other = std::get_if<op::CreateIndex>(&theirs_);
    for (const auto* entries : {&create.added, &create.removed}) {
      for (const IndexEntry& index : *entries) {
        const auto is_namesake = [&](const IndexEntry& entry) { return entry.name == index.name; };
        RetryIf(other != nullptr && (std::ranges::any_of(other->added, is_namesake) ||
                                     std::ranges::any_of(other->removed, is_namesake)),
                "has changed an index of the same name");
        for (const int32_t id : index.fields) {
          RetryIf(FindField(landed_.fields(), id).empty(), "has dropped an indexed column");
        }
      }
    }
  }

  void operator()(const op::DataReplacement& replacement) const {
    RetryAfter<op::Merge>();
    CheckNewRowsFit();
    const auto* update = std::get_if<op::Update>(&theirs_);
    if (update == nullptr || update->added.empty()) return;
    const std::vector<uint64_t> touched = TouchedFragments(*update);
    for (const auto& [id, file] : replacement.files) {
      RetryIf(std::ranges::count(touched, id) != 0, "has moved rows out of the same fragment");
    }
  }

  void operator()(const op::Overwrite& overwrite) const {
    RetryAfter<op::Overwrite>();
    const auto* update = std::get_if<op::UpdateConfig>(&theirs_);
    const op::MapUpdate config{{overwrite.config.begin(), overwrite.config.end()}};
    RetryIf(update != nullptr && !overwrite.config.empty() && ShareKey(config, update->config),
            "has set the same key");
  }

  void operator()(const op::Restore& /*restore*/) const {
    RetryIf(EditsSchemaMetadata(theirs_), "has changed the schema's metadata");
  }

  void operator()(const op::UpdateConfig& update) const {
    RetryAfter<op::Overwrite>();
    if (EditsSchemaMetadata(ours_)) RetryAfter<op::Restore, op::Merge, op::Project>();
    const auto* other = std::get_if<op::UpdateConfig>(&theirs_);
    if (other == nullptr) return;
    bool shared = ShareKey(update.config, other->config) ||
                  ShareKey(update.table_metadata, other->table_metadata) ||
                  ShareKey(update.schema_metadata, other->schema_metadata);
    for (const auto& [id, map] : update.field_metadata) {
      const auto found = other->field_metadata.find(id);
      shared |= found != other->field_metadata.end() && ShareKey(map, found->second);
    }
    RetryIf(shared, "has set the same key");
  }

  void operator()(const op::ReserveFragments& /*reserve*/) const {}
  void operator()(const op::UpdateBases& /*update*/) const {}  // Apply finds any clash.
  void operator()(const op::Clone& /*clone*/) const {}
  void operator()(const op::Unknown& /*unknown*/) const {}

 private:
  std::string Describe(std::string_view reason) const {
    return Format("{}: this {} from version {} conflicts with the {} of version {}, which {}",
                  base_.folder().uri(), OperationName(ours_), base_.version(),
                  OperationName(theirs_), landed_.version(), reason);
  }

  void RetryIf(bool condition, std::string_view reason) const {
    if (condition) throw RetryableConflict("{}", Describe(reason));
  }

  template <class... Kinds>
  void RetryAfter() const {
    RetryIf(IsAny<Kinds...>(theirs_), "has changed what it relies on");
  }

  // New files number their fields as the base does. A cast gives a column another ID, so that it
  // would read as null; and the ID of a dropped column may go to a new one.
  void CheckNewRowsFit() const {
    constexpr std::string_view kStricter = "may forbid nulls that the new rows have";
    if (const auto* project = std::get_if<op::Project>(&theirs_)) {
      RetryIf(!project->preserves_nullability && IsStricter(), kStricter);
    } else if (IsAny<op::Merge>(theirs_)) {
      RetryIf(IsStricter(), kStricter);
      RetryIf(!KeepsFields(), "has given a column's data another meaning");
    }
  }

  bool IsStricter() const {
    std::map<int32_t, bool> was_nullable;
    VisitFields(base_.fields().fields,
                [&](const SchemaField& field) { was_nullable[field.id] = field.arrow.nullable; });
    bool stricter = false;
    VisitFields(landed_.fields().fields, [&](const SchemaField& field) {
      const auto old = was_nullable.find(field.id);
      stricter |= !field.arrow.nullable && (old == was_nullable.end() || old->second);
    });
    return stricter;
  }

  // Whether `landed` neither removed nor added any field ID that the base has.
  bool KeepsFields() const {
    const std::vector<int32_t> ours = FieldIds(base_.fields().fields);
    const TablePtr before = landed_.version() == base_.version() + 1
                                ? base_.shared_from_this()
                                : OpenVersion(landed_.line(), landed_.version() - 1);
    const std::vector<int32_t> then = FieldIds(before->fields().fields);
    const std::vector<int32_t> now = FieldIds(landed_.fields().fields);
    return std::ranges::all_of(ours, [&](int32_t id) {
      return std::ranges::binary_search(then, id) == std::ranges::binary_search(now, id);
    });
  }

  void CheckIndexed(const op::CreateIndex& create, const op::Rewrite& rewrite) const {
    for (const IndexEntry& index : create.added) {
      for (const op::Rewrite::Group& group : rewrite.groups) {
        for (const FragmentEntry& fragment : group.old_fragments) {
          RetryIf(!index.is_system() && MayCover(index, fragment.id), "shares a fragment with it");
        }
      }
    }
  }

  const Table& base_;
  const Operation& ours_;
  const Table& landed_;
  const Operation& theirs_;
};

bool HaveSameColumns(const Table& a, const Table& b) {
  std::vector<int32_t> ids[2];
  VisitFields(a.fields().fields, [&](const SchemaField& field) { ids[0].push_back(field.id); });
  VisitFields(b.fields().fields, [&](const SchemaField& field) { ids[1].push_back(field.id); });
  return ids[0] == ids[1] && SameType(*a.schema().type, *b.schema().type);
}

}  // namespace

void CheckConflict(const Table& base, const Operation& ours, const Table& landed) {
  try {
    if (const std::optional<Transaction> theirs = ReadTransaction(landed)) {
      return Judge(base, ours, landed, theirs->operation).Check();
    }
  } catch (const NotFoundError&) {  // NOLINT(bugprone-empty-catch): cleanup has been at work.
  }
  CheckAcrossGap(base, ours, landed);
}

void CheckAcrossGap(const Table& base, const Operation& ours, const Table& landed) {
  if (IsAny<op::Overwrite, op::Restore, op::ReserveFragments>(ours)) return;
  if (IsAny<op::Append>(ours) && HaveSameColumns(base, landed)) return;
  throw RetryableConflict("{}: what has changed between versions {} and {} is no longer recorded",
                          base.folder().uri(), base.version(), landed.version());
}

}  // namespace wimble::table
