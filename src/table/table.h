// One version of a table, and where its files lie.
//
//   _versions/N.manifest     _transactions/READ_VERSION-UUID.txn      _refs/tags/NAME.json
//   data/NAME.lance          _deletions/FRAGMENT-READ_VERSION-ID.bin  _refs/branches/NAME.json
//   _indices/UUID/           tree/BRANCH/, a table in turn
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/context.h"
#include "io/location.h"
#include "table/format/manifest.h"

namespace wimble::table {

// What all the versions and branches that are reached from one opening share.
struct Home {
  // Store::SyncDeletions for a folder of the root's store, if changes are to be durable.
  void SyncDeletions(const std::string& folder) const {
    if (durable) root.store->SyncDeletions(folder);
  }

  std::shared_ptr<Context> context;
  Location root;
  StorageOptions storage_options;  // For bases in other stores.
  bool durable = true;             // Changes sync what they write and delete.
  bool verify = true;              // Reads check checksums.
  // For what follows from files alone, which never change.
  std::shared_ptr<const CacheScope> cache = std::make_shared<CacheScope>(context->cache());
};
using HomePtr = std::shared_ptr<const Home>;

// A line of versions: the main one, or a branch.
struct Line {
  HomePtr home;
  std::optional<std::string> branch;

  Location folder() const;
};

// How a line names its manifests: "7.manifest", or so that the newest sorts first.
enum class ManifestNaming : uint8_t { kAscending, kDescending };

// Immutable and thread-safe, and always owned by a TablePtr. A change returns the version that it
// made. Version 0 stands for a table that does not exist yet.
class Table : public std::enable_shared_from_this<Table> {
 public:
  Table(Line line, Manifest manifest, ManifestNaming naming);

  const Line& line() const { return line_; }
  const Home& home() const { return *line_.home; }
  Context& context() const { return *home().context; }
  Memory& memory() const { return context().memory(); }
  const Location& folder() const { return folder_; }
  // For what follows from this version.
  const CacheScope& cache() const { return cache_; }

  const Manifest& manifest() const { return manifest_; }
  ManifestNaming naming() const { return naming_; }
  uint64_t manifest_size() const { return manifest_.file.size(); }

  uint64_t version() const { return manifest_.version; }
  bool exists() const { return version() != 0; }
  const FieldList& fields() const { return *manifest_.fields; }
  const Schema& schema() const { return schema_; }
  const FragmentList& fragments() const { return manifest_.fragments; }

  // These throw CorruptError if the entry leads outside the table and its declared bases.
  Location LocateData(const DataFileEntry& file) const;
  Location LocateDeletions(uint64_t fragment_id, const DeletionEntry& deletions) const;
  Location LocateIndex(const IndexEntry& index) const;  // Its folder.

 private:
  Location LocateIn(std::optional<uint32_t> base, std::string_view folder,
                    std::string_view name) const;

  Line line_;
  Location folder_;
  Manifest manifest_;
  ManifestNaming naming_;
  Schema schema_;
  CacheScope cache_;
};
using TablePtr = std::shared_ptr<const Table>;

// From a table's folder.
std::string DeletionPath(uint64_t fragment_id, const DeletionEntry& deletions);

// Throws CorruptError unless `path` stays beneath whatever folder it is joined to.
void CheckRelativePath(std::string_view path);

}  // namespace wimble::table
