// One version of a table.
//
//   "WIMBLEM1"                       only from Wimble: says that the checksum must be there
//   u32 size, index section          optional
//   u32 size, transaction            optional
//   u32 size, Manifest message       from Wimble, its last field is the XXH3-64 of all before it
//   u64 offset of the last size, u16 0, u16 2, "LANC"
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/memory.h"
#include "lance/schema.h"
#include "table/format/fragment_list.h"
#include "table/format/index_entry.h"

namespace wimble::table {

using lance::FieldList;
using lance::SchemaField;
using StringMap = std::map<std::string, std::string>;

// What new data files are written as.
struct DataFormat {
  std::string name = "lance";
  std::string version = "2.2";

  static DataFormat Vortex() { return {"vortex", "vortex-1"}; }
  // That of an existing file. Throws UnsupportedError for numbers that Wimble does not know.
  static DataFormat Of(const DataFileEntry& file);

  bool operator==(const DataFormat&) const = default;
};

// A Vortex file's DataFileEntry has these version numbers, which Lance will never use.
inline constexpr uint32_t kVortexMajor = 65535;
inline constexpr uint32_t kVortexMinor = 1;

// Another place where files of the table lie.
struct BasePath {
  uint32_t id = 0;
  std::optional<std::string> name;
  bool is_table_root = false;  // Otherwise files lie directly in it.
  std::string uri;

  static BasePath Parse(Bytes message);
  std::string Serialize() const;
};

inline constexpr int64_t kNanosPerSecond = 1'000'000'000;

struct Manifest {
  uint64_t version = 0;
  int64_t timestamp_nanos = 0;  // Since 1970.
  std::shared_ptr<const FieldList> fields = std::make_shared<FieldList>();
  FragmentList fragments;
  std::vector<IndexEntry> indexes;

  uint64_t reader_flags = 0;
  uint64_t writer_flags = 0;
  DataFormat format;
  StringMap config;
  StringMap metadata;  // The user's.
  std::vector<BasePath> bases;
  std::optional<std::string> branch;

  // High-water marks.
  std::optional<uint32_t> max_fragment_id;
  std::optional<int32_t> max_field_id;  // Only if the table never reuses field IDs.
  uint64_t next_row_id = 0;

  // What made this version: a Transaction message, or the name of a file of one, or both.
  Buffer transaction;
  std::string transaction_file;

  std::string writer_library;
  std::string writer_version;
  bool has_checksum = false;
  std::string unknown;
  Buffer file;  // What it was parsed from.

  // The result shares `file`. Throws CorruptError, or UnsupportedError for a reader flag or a data
  // format that Wimble does not know.
  static Manifest Parse(const Buffer& file, bool verify);
  // Names Wimble as the writer, and adds the checksum.
  Buffer Serialize(Memory& memory) const;

  bool has_stable_row_ids() const;
  // The lowest ID that no field has, nor any data file remembers.
  int32_t NextFieldId() const;
};

}  // namespace wimble::table
