// A fragment as a manifest lists it: the data files that hold its columns side by side, its deleted
// rows, and the IDs and lineage of all its rows.
//
// Each struct's `unknown` holds the protobuf fields that are only carried forward.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/buffer.h"

namespace wimble::table {

// A row's address is its fragment's ID and its offset there, deleted rows counted.
constexpr uint64_t MakeAddress(uint64_t fragment, uint32_t offset) {
  return fragment << 32 | offset;
}
constexpr uint32_t FragmentOf(uint64_t address) { return address >> 32; }
constexpr uint32_t OffsetOf(uint64_t address) { return static_cast<uint32_t>(address); }
inline constexpr uint64_t kMaxFragmentRows = uint64_t{1} << 32;

// Field IDs below zero.
inline constexpr int32_t kTombstone = -2;  // A column that a later file has replaced.
inline constexpr int32_t kRowIdField = -3;
inline constexpr int32_t kCreatedAtField = -4;
inline constexpr int32_t kUpdatedAtField = -5;

struct DataFileEntry {
  std::string path;  // Within the table's data/ folder, or within its base.
  // Field fields[i] is the file's column columns[i], or has no column of its own if that is -1.
  std::vector<int32_t> fields;
  std::vector<int32_t> columns;
  uint32_t major = 0;
  uint32_t minor = 0;
  uint64_t size_bytes = 0;  // 0 if unknown.
  std::optional<uint32_t> base;
  std::string unknown;

  bool operator==(const DataFileEntry&) const = default;
};

// All the deletions of a fragment so far.
struct DeletionEntry {
  enum class Kind : uint8_t { kArrow, kBitmap };

  Kind kind = Kind::kBitmap;
  uint64_t read_version = 0;  // This and the ID make up the file's name.
  uint64_t id = 0;
  uint64_t row_count = 0;  // 0 if unknown, as in the oldest tables.
  std::optional<uint32_t> base;
  std::optional<std::string> inline_bitmap;  // If present, there is no file.
  std::string unknown;

  bool operator==(const DeletionEntry&) const = default;
};

// A number for each physical row: encoded here, or in a hidden column, or absent.
struct StoredSequence {
  Buffer bytes;
  bool in_column = false;

  bool present() const { return in_column || !bytes.empty(); }
};

struct FragmentEntry {
  uint64_t id = 0;
  std::vector<DataFileEntry> files;
  std::optional<DeletionEntry> deletions;
  uint64_t physical_rows = 0;  // Deleted ones included.
  StoredSequence row_ids;      // A RowIdSequence.
  StoredSequence created_at;   // This and the next are VersionRuns.
  StoredSequence updated_at;
  std::string unknown;

  // The result shares `message`. Throws CorruptError.
  static FragmentEntry Parse(const Buffer& message);
  std::string Serialize() const;
};

std::string SerializeDataFile(const DataFileEntry& file);
DataFileEntry ParseDataFile(Bytes message);

}  // namespace wimble::table
