// Lance's schema, as data files and manifests hold it: a flat list of numbered fields, each parent
// ahead of its children, whose types are strings.
//
//   points: list<struct<x: float>>      id 0, parent -1   "points"   list.struct
//                                       id 1, parent 0    "item"     struct
//                                       id 2, parent 1    "x"        float
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/type.h"
#include "base/protobuf.h"
#include "lance/version.h"

namespace wimble::lance {

struct SchemaField {
  int32_t id = 0;
  Field arrow;  // Whole, with the children's types.
  // Those of `arrow`, except that a dictionary has none, nor a fixed-size list unless of structs.
  std::vector<SchemaField> children;
  // The field's own column in a data file. From version 2.1, parents have none.
  std::optional<uint32_t> column;

  // Its part in the table's keys, which nothing enforces. Positions count from 1.
  bool in_primary_key = false;
  uint32_t primary_key_position = 0;
  uint32_t clustering_key_position = 0;
  std::string unknown;  // Protobuf fields that are only carried forward.

  // Either kind is one column, whatever its children.
  bool is_packed_struct() const;
  bool is_blob() const;
};

struct FieldList {
  std::vector<SchemaField> fields;
  Metadata metadata;

  Schema ToArrow() const;
};

// Reads fields 1 and 5, which are the same in a file's schema and in a manifest. Sets no column.
FieldList ParseFieldList(const Message& message);
void WriteFieldList(const FieldList& list, MessageWriter& out);

// Numbers the field and its descendants depth first, from `next_id`. The result is what a reader
// would parse, so it loses what Lance does not keep. Throws UnsupportedError for a type that Lance
// has no name for.
SchemaField NumberField(const Field& field, int32_t& next_id);
FieldList NumberFields(const Schema& schema);

// Sets `column` as a file of exactly these fields has it. Returns the number of columns.
uint32_t AssignColumns(std::span<SchemaField> fields, Version version);

// The value of a key such as "compression" under "lance-encoding:" in the field's metadata.
std::optional<std::string_view> EncodingHint(const Field& field, std::string_view key);

}  // namespace wimble::lance
