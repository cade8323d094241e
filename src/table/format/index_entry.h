// One segment of an index, as a manifest lists it. Segments that share a name are one index.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/random.h"

namespace wimble::table {

struct IndexFile {
  std::string path;  // Within the segment's folder.
  uint64_t size_bytes = 0;

  static IndexFile Parse(Bytes message);
  std::string Serialize() const;
};

struct IndexEntry {
  Uuid uuid;
  std::vector<int32_t> fields;  // Every field that it depends on.
  std::string name;
  uint64_t table_version = 0;  // The one that it was built from.
  // The IDs of the fragments that it covers, as a Roaring set. If absent, they are unknown.
  std::optional<std::string> coverage;
  std::string type_url;  // Names its kind; empty in the oldest tables.
  std::string details;
  std::optional<int32_t> index_version;
  std::optional<uint64_t> created_millis;
  std::optional<uint32_t> base;
  std::vector<IndexFile> files;
  std::vector<int32_t> covering_fields;  // The last of `fields`, which it only carries.
  std::string unknown;

  static IndexEntry Parse(Bytes message);
  std::string Serialize() const;

  // "btree" for "/lance.table.BTreeIndexDetails".
  std::string Kind() const;
  // An entry that belongs to the table's own workings, not to a column.
  bool is_system() const { return name.starts_with("__lance_"); }
  // The one of those that maps addresses from before a compaction to those after it.
  bool is_reuse_index() const { return name == "__lance_frag_reuse"; }
  // Whether, on a table with stable row IDs, it names rows by address rather than by ID. Nothing
  // if that is not known of its kind.
  std::optional<bool> StoresAddresses() const;
};

}  // namespace wimble::table
