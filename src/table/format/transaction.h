// What a commit does, in the form that is stored beside it for concurrent writers to judge.
//
// A new fragment's ID, and the IDs and lineage of new rows, are given when the commit lands. An
// updated fragment appears whole, with all its deletions so far.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "table/format/manifest.h"

namespace wimble::table {

using FragmentEntries = std::vector<FragmentEntry>;

namespace op {

struct Append {
  FragmentEntries fragments;
};

struct Delete {
  FragmentEntries updated;
  std::vector<uint64_t> removed;
  std::string predicate;
};

// Also creates a table.
struct Overwrite {
  FragmentEntries fragments;
  FieldList fields;
  StringMap config;  // Added to the table's.
  std::vector<BasePath> bases;
  // Not stored. By default, that of the fragments' files, or else the table's.
  std::optional<DataFormat> format;
};

// Also drops indexes.
struct CreateIndex {
  std::vector<IndexEntry> added;
  std::vector<IndexEntry> removed;
};

// The same rows in other fragments, which are complete: their IDs come from ReserveFragments.
struct Rewrite {
  struct Group {
    FragmentEntries old_fragments;
    FragmentEntries new_fragments;
  };
  // A segment built again for the new addresses. Any other leaves the new fragments uncovered,
  // unless it stores stable IDs and covers the whole of their group.
  struct RemappedIndex {
    Uuid old_uuid;
    IndexEntry replacement;  // Only its UUID, kind, details, version and files count.
  };
  std::vector<Group> groups;
  std::vector<RemappedIndex> indexes;
};

// Adds or casts columns.
struct Merge {
  FragmentEntries fragments;  // All of the table's.
  FieldList fields;
  // Whether rows that are appended meanwhile, under the old schema, still fit the new one.
  bool preserves_nullability = true;
};

struct Restore {
  uint64_t version = 0;
};

// The reserved IDs are the `count` up to the new version's max_fragment_id.
struct ReserveFragments {
  uint32_t count = 0;
};

struct Update {
  enum class Mode : uint8_t { kMoveRows, kRewriteColumns };

  std::vector<uint64_t> removed;
  FragmentEntries updated;
  // With stable IDs, each starts with the rows that moved and has their IDs, and may have their
  // created_at. Any rows after those are new.
  FragmentEntries added;
  std::vector<int32_t> rewritten_fields;  // In place, within `updated`.
  std::vector<int32_t> changed_fields;    // In rows that moved.
  Mode mode = Mode::kMoveRows;
  std::string inserted_keys;  // A key filter; see commit/key_filter.h.
  // The rows of each fragment that were rewritten in place, as Roaring sets. By default, all.
  std::map<uint64_t, std::string> rewritten_rows;
};

// Drops or renames columns, or changes whether they may be null.
struct Project {
  FieldList fields;
  bool preserves_nullability = true;
};

struct MapUpdate {
  std::vector<std::pair<std::string, std::optional<std::string>>> entries;  // No value: removes.
  bool replace = false;
};

struct UpdateConfig {
  std::optional<MapUpdate> config;
  std::optional<MapUpdate> table_metadata;
  std::optional<MapUpdate> schema_metadata;
  std::map<int32_t, MapUpdate> field_metadata;
};

// Each file takes the place of the one with the same fields in its fragment, or joins it.
struct DataReplacement {
  std::vector<std::pair<uint64_t, DataFileEntry>> files;
};

// The first commit of a branch.
struct Clone {
  bool is_shallow = true;
  std::optional<std::string> source_branch;
  uint64_t source_version = 0;
  std::string source_uri;
  std::optional<std::string> branch;
};

struct UpdateBases {
  std::vector<BasePath> bases;
};

// One that Wimble does not know. It conflicts with everything, and cannot be committed.
struct Unknown {
  uint32_t number = 0;
};

}  // namespace op

using Operation =
    std::variant<op::Unknown, op::Append, op::Delete, op::Overwrite, op::CreateIndex, op::Rewrite,
                 op::Merge, op::Restore, op::ReserveFragments, op::Update, op::Project,
                 op::UpdateConfig, op::DataReplacement, op::Clone, op::UpdateBases>;

// As its struct is named.
std::string_view OperationName(const Operation& operation);

struct Transaction {
  uint64_t read_version = 0;
  std::string uuid;
  StringMap properties;
  Operation operation;

  // The result shares `message`. Throws CorruptError.
  static Transaction Parse(const Buffer& message);
  std::string Serialize() const;
};

}  // namespace wimble::table
