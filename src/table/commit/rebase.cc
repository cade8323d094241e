#include <algorithm>

#include "table/commit/commit.h"
#include "table/commit/conflicts.h"
#include "table/commit/coverage.h"
#include "table/deletions.h"
#include "table/fields.h"

namespace wimble::table {
namespace {

class Rebaser {
 public:
  Rebaser(Draft& draft, const Table& from, const Table& to)
      : draft_(draft), from_(from), to_(to), live_fields_(FieldIds(to.fields().fields)) {}

  void operator()(op::Delete& deletion) { MergeDeletions(deletion.updated, deletion.removed); }
  void operator()(op::Update& update) { MergeDeletions(update.updated, update.removed); }

  void operator()(op::Rewrite& rewrite) const {
    for (const op::Rewrite::Group& group : rewrite.groups) {
      for (const FragmentEntry& fragment : group.old_fragments) {
        const Change change = ChangeTo(fragment.id);
        if (!change.fields.empty() || change.has_deleted_rows()) Retry(fragment.id);
      }
    }
  }

  void operator()(op::DataReplacement& replacement) const {
    for (const auto& [id, file] : replacement.files) {
      const std::vector<int32_t> changed = ChangeTo(id).fields;
      if (std::ranges::find_first_of(changed, file.fields) != changed.end()) Retry(id);
    }
  }

  // The new segments were built from the old values.
  void operator()(op::CreateIndex& create) const {
    for (size_t i = 0; i < from_.fragments().size(); ++i) {
      const FragmentSummary& fragment = from_.fragments()[i];
      const std::optional<size_t> now = to_.fragments().Find(fragment.id);
      if (!now || AsText(to_.fragments()[*now].message) == AsText(fragment.message)) continue;
      Uncover(fragment.id, ChangeTo(fragment.id).fields, to_.fields(), create.added,
              to_.fragments());
    }
  }

  template <class Other>
  void operator()(Other& /*unaffected*/) const {}

 private:
  // What others have done to one fragment.
  struct Change {
    FragmentEntry before;
    FragmentEntry after;
    std::vector<int32_t> fields;  // Those that were rewritten.

    bool has_deleted_rows() const { return before.deletions != after.deletions; }
  };

  [[noreturn]] void Retry(uint64_t fragment_id) const {
    throw RetryableConflict(
        "{}: another writer has changed the same rows of fragment {} since "
        "version {}",
        to_.folder().uri(), fragment_id, draft_.table().version());
  }

  Change ChangeTo(uint64_t id) const {
    const std::optional<size_t> before = from_.fragments().Find(id);
    const std::optional<size_t> after = to_.fragments().Find(id);
    if (!before) throw InvalidArgumentError("the table has no fragment {}", id);
    if (!after) Retry(id);
    Change change{from_.fragments().Entry(*before), to_.fragments().Entry(*after)};
    change.fields = RewrittenFields(change.before, change.after);
    std::erase_if(change.fields,
                  [&](int32_t field) { return !std::ranges::binary_search(live_fields_, field); });
    return change;
  }

  void MergeDeletions(FragmentEntries& updated, std::vector<uint64_t>& removed) {
    for (const uint64_t id : removed) {
      const Change change = ChangeTo(id);
      if (!change.fields.empty() || change.has_deleted_rows()) Retry(id);
    }
    FragmentEntries merged;
    for (FragmentEntry& ours : updated) {
      const uint64_t id = ours.id;
      if (std::optional<FragmentEntry> fragment = Merge(std::move(ours))) {
        merged.push_back(*std::move(fragment));
      } else {
        removed.push_back(id);
      }
    }
    updated = std::move(merged);
  }

  // Nothing if no row is left.
  std::optional<FragmentEntry> Merge(FragmentEntry ours) {
    const Change change = ChangeTo(ours.id);
    const bool we_rewrote = ours.files != change.before.files;
    if (!change.fields.empty() || (we_rewrote && change.has_deleted_rows())) Retry(ours.id);
    if (!we_rewrote) ours.files = change.after.files;  // Without those of dropped columns.
    if (!change.has_deleted_rows()) return ours;

    const auto theirs = DeletedRows(to_, change.after);
    const Roaring own = DeletedRows(from_, ours)->Subtract(*DeletedRows(from_, change.before));
    if (!own.Intersect(*theirs).empty()) Retry(ours.id);
    if (ours.deletions) draft_.Discard(DeletionPath(ours.id, *ours.deletions));
    return WithDeletedRows(draft_, change.after, theirs->Unite(own));
  }

  Draft& draft_;
  const Table& from_;
  const Table& to_;
  std::vector<int32_t> live_fields_;
};

}  // namespace

void Rebase(Draft& draft, const Table& from, const Table& to, Operation& ours) {
  try {
    std::visit(Rebaser(draft, from, to), ours);
  } catch (const NotFoundError& error) {
    throw RetryableConflict("cleanup has removed what the change started from: {}", error.what());
  }
}

}  // namespace wimble::table
