// JSON and blobs are stored in one form, declared in a second, and may be returned in a third.
#pragma once

#include "table/read/derived_columns.h"
#include "table/read/table_scanner.h"

namespace wimble::table {

struct Presentation {
  std::optional<BlobHandling> blobs;  // If absent, they stay as declared, and cannot be read.
  bool keep_jsonb = false;
};

// One of a table's fields, and how a scan returns it.
class PresentedField {
 public:
  PresentedField(const Table& table, const SchemaField& declared, Presentation presentation);

  // What to read from the data files.
  const SchemaField& stored() const { return stored_; }
  const Field& result() const { return result_; }
  bool converts_json() const;

  // Turns the fragment's column of stored() into one of result(). It borrows this and the table.
  ColumnPtr Present(ColumnPtr column, const Table& table, uint64_t fragment_id) const;

 private:
  enum class Change : uint8_t { kNone, kInChildren, kJsonToText, kFetchPayloads };

  void PresentBlob(const Table& table, BlobHandling handling);
  Array Present(Array values, const Table& table, uint64_t fragment_id, Memory& memory) const;

  const SchemaField* declared_;
  SchemaField stored_;
  Field result_;
  Change change_ = Change::kNone;
  std::vector<PresentedField> children_;  // Only for kInChildren.
};

}  // namespace wimble::table
