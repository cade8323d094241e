#include "table/commit/clone.h"

#include "table/commit/apply.h"
#include "table/commit/publish.h"
#include "table/format/flags.h"
#include "table/history.h"

namespace wimble::table {

TablePtr CloneShallow(const Table& source, const Line& target) {
  CheckWritable(source.manifest());
  const auto taken = [&] { return ConflictError("{}: it already exists", target.folder().uri()); };
  if (FindLatest(target)) throw taken();

  Manifest manifest = source.manifest();
  BasePath base{.name = source.line().branch, .is_table_root = true, .uri = source.folder().uri()};
  for (const BasePath& other : manifest.bases) base.id = std::max(base.id, other.id + 1);
  for (FragmentEntry& fragment : source.fragments().Entries()) {
    for (DataFileEntry& file : fragment.files) file.base = file.base.value_or(base.id);
    if (auto& deletions = fragment.deletions; deletions && !deletions->inline_bitmap) {
      deletions->base = deletions->base.value_or(base.id);
    }
    manifest.fragments.Put(fragment);
  }
  for (IndexEntry& index : manifest.indexes) index.base = index.base.value_or(base.id);
  manifest.bases.push_back(base);
  manifest.branch = target.branch;
  manifest.timestamp_nanos = NowNanos();
  UpdateFlags(manifest, source.manifest());

  Draft draft(*std::make_shared<Table>(target, Manifest(), source.naming()));
  const op::Clone clone{true, source.line().branch, source.version(), base.uri, target.branch};
  TablePtr first =
      Publish(draft, std::move(manifest), {source.version(), Uuid::Random().ToString(), {}, clone});
  if (!first) throw taken();
  return first;
}

}  // namespace wimble::table
