#include "table/commit/clone.h"

#include <map>

#include "base/task_queue.h"
#include "table/blob/blob_fields.h"
#include "table/commit/apply.h"
#include "table/commit/publish.h"
#include "table/format/flags.h"
#include "table/history.h"

namespace wimble::table {
namespace {

constexpr uint64_t kCopyPieceBytes = uint64_t{4} << 20;

[[noreturn]] void ThrowCloneExists(const Line& target) {
  throw ConflictError("{}: it already exists", target.folder().uri());
}

TablePtr StartClone(const Table& source, const Line& target) {
  CheckWritable(source.manifest());
  RequireStillStored(source);
  if (FindLatest(target)) ThrowCloneExists(target);
  return std::make_shared<Table>(target, Manifest(), source.naming());
}

TablePtr PublishClone(Draft& draft, const Table& source, Manifest manifest, bool is_shallow) {
  const Line& target = draft.table().line();
  manifest.branch = target.branch;
  manifest.timestamp_nanos = NowNanos();
  UpdateFlags(manifest, source.manifest());
  const op::Clone clone{is_shallow, source.line().branch, source.version(), source.folder().uri(),
                        target.branch};
  const Transaction transaction{source.version(), Uuid::Random().ToString(), {}, clone};
  TablePtr first = Publish(draft, std::move(manifest), transaction, Record(draft, transaction));
  if (!first) ThrowCloneExists(target);
  return first;
}

// Each source, by its copy's path from the clone's folder.
using Copies = std::map<std::string, Location>;

void AddFolderCopies(const Location& from, std::string_view to, Copies& copies) {
  for (const FileInfo& file : from.store->ListTree(from.path)) {
    copies[Format("{}/{}", to, file.name)] = from.Child(file.name);
  }
}

void CopyIntoDraft(const Location& from, std::string_view to, Draft& draft, const StopToken& stop) {
  const std::shared_ptr<InputFile> input = from.store->Open(from.path);
  const std::unique_ptr<OutputFile> output = draft.Create(to);
  const Buffer piece = draft.table().memory().Allocate(std::min(input->size(), kCopyPieceBytes));
  for (uint64_t offset = 0; offset < input->size(); offset += piece.size()) {
    stop.ThrowIfStopped();
    const std::span<uint8_t> bytes(piece.Mutable(), std::min(piece.size(), input->size() - offset));
    input->Read(offset, bytes);
    output->Append(bytes);
  }
  output->Commit();
}

}  // namespace

TablePtr CloneShallow(const Table& source, const Line& target) {
  Draft draft(*StartClone(source, target));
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
  return PublishClone(draft, source, std::move(manifest), /*is_shallow=*/true);
}

TablePtr CloneDeep(const Table& source, const Line& target, const StopToken& stop) {
  Draft draft(*StartClone(source, target));
  Manifest manifest = source.manifest();
  const bool has_blobs = HasBlobs(source.fields());
  Copies copies;
  for (FragmentEntry& fragment : source.fragments().Entries()) {
    stop.ThrowIfStopped();
    for (DataFileEntry& file : fragment.files) {
      const auto [copy, is_new] = copies.emplace("data/" + file.path, source.LocateData(file));
      if (!is_new && copy->second.uri() != source.LocateData(file).uri()) {
        throw UnsupportedError("two of the table's bases have a file named '{}'", file.path);
      }
      if (has_blobs) {
        const std::string stem = file.path.substr(0, file.path.rfind('.'));
        AddFolderCopies(source.LocateData({.path = stem, .base = file.base}), "data/" + stem,
                        copies);
      }
      file.base.reset();
    }
    if (auto& deletions = fragment.deletions; deletions && !deletions->inline_bitmap) {
      copies[DeletionPath(fragment.id, *deletions)] =
          source.LocateDeletions(fragment.id, *deletions);
      deletions->base.reset();
    }
    manifest.fragments.Put(fragment);
  }
  for (IndexEntry& index : manifest.indexes) {
    AddFolderCopies(source.LocateIndex(index), "_indices/" + index.uuid.ToString(), copies);
    index.base.reset();
  }
  if (!has_blobs) manifest.bases.clear();  // Only a blob that lies elsewhere can still need one.

  const std::vector<Copies::value_type> listed(copies.begin(), copies.end());
  Context& context = source.context();
  ParallelFor(context, stop, context.threads(), listed.size(),
              [&](size_t i) { CopyIntoDraft(listed[i].second, listed[i].first, draft, stop); });
  return PublishClone(draft, source, std::move(manifest), /*is_shallow=*/false);
}

}  // namespace wimble::table
