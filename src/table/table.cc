#include "table/table.h"

#include <algorithm>

#include "table/relative_path.h"

namespace wimble::table {
namespace {

std::string DeletionName(uint64_t fragment_id, const DeletionEntry& deletions) {
  return Format("{}-{}-{}.{}", fragment_id, deletions.read_version, deletions.id,
                deletions.kind == DeletionEntry::Kind::kArrow ? "arrow" : "bin");
}

// A base in the table's own store stays there, whoever supplied that store.
Location LocateBase(const Home& home, const BasePath& base) {
  const std::string& origin = home.root.origin;
  const bool is_url = base.uri.find("://") != std::string::npos;
  if (origin.empty() ? !is_url : base.uri.starts_with(origin)) {
    return {home.root.store, base.uri.substr(origin.size()), origin};
  }
  const bool is_local = !is_url || base.uri.starts_with("file://");
  return Locate(base.uri, is_local ? StorageOptions() : home.storage_options);
}

}  // namespace

Location Line::folder() const { return branch ? home->root.Child("tree/" + *branch) : home->root; }

Table::Table(Line line, Manifest manifest, ManifestNaming naming)
    : line_(std::move(line)),
      folder_(line_.folder()),
      manifest_(std::move(manifest)),
      naming_(naming),
      schema_(manifest_.fields->ToArrow()),
      cache_(context().cache()) {}

Location Table::LocateData(const DataFileEntry& file) const {
  return LocateIn(file.base, "data/", file.path);
}

Location Table::LocateDeletions(uint64_t fragment_id, const DeletionEntry& deletions) const {
  return LocateIn(deletions.base, "_deletions/", DeletionName(fragment_id, deletions));
}

Location Table::LocateIndex(const IndexEntry& index) const {
  return LocateIn(index.base, "_indices/", index.uuid.ToString());
}

Location Table::LocateIn(std::optional<uint32_t> base_id, std::string_view folder,
                         std::string_view name) const {
  CheckRelativePath(name);
  if (!base_id) return folder_.Child(std::string(folder).append(name));
  const auto base = std::ranges::find(manifest_.bases, *base_id, &BasePath::id);
  if (base == manifest_.bases.end()) {
    throw CorruptError("'{}' is in base {}, which the manifest does not list", name, *base_id);
  }
  return LocateBase(home(), *base)
      .Child(std::string(base->is_table_root ? folder : "").append(name));
}

std::string DeletionPath(uint64_t fragment_id, const DeletionEntry& deletions) {
  return "_deletions/" + DeletionName(fragment_id, deletions);
}

void CheckRelativePath(std::string_view path) {
  if (path.empty() || !StaysBeneath(path)) {
    throw CorruptError("the path '{}' leads outside the table", path);
  }
}

}  // namespace wimble::table
