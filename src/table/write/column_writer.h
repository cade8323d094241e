// Gives a fragment new columns, or new values for some of its own, without moving its rows.
#pragma once

#include <memory>

#include "codecs/roaring.h"
#include "table/write/data_file_writer.h"

namespace wimble::table {

// The fragment with `file` beside its others, in which the same fields become tombstones. A file
// that is left with nothing else leaves the fragment.
FragmentEntry WithColumnFile(FragmentEntry fragment, DataFileEntry file);

// Takes values for the live rows of one of draft.table()'s fragments, in order, and fills in for
// the deleted ones. Its batches and its threading are those of DataFileWriter.
class ColumnWriter {
 public:
  ColumnWriter(Draft& draft, FragmentEntry fragment, const FieldList& fields,
               const StopToken& stop);

  // How many live rows still lack values.
  uint64_t rows_wanted() const { return rows_wanted_; }

  // At most rows_wanted(). A blob column may hold the same rows' own descriptors.
  void Add(const Array& batch);
  // Returns WithColumnFile. No row may still be wanted.
  FragmentEntry Finish();

 private:
  Array InPlainTypes(Array batch);
  void AddAmongDeleted(const Array& batch);
  // `live` has a value for each of the next `count` rows that is not deleted.
  void AddPhysical(const Array& live, uint64_t count);

  Memory& memory_;
  std::vector<SchemaField> fields_;
  TypePtr type_;  // Of the latest batch.
  bool has_blobs_;
  FragmentEntry fragment_;
  std::shared_ptr<const Roaring> deleted_;
  uint64_t rows_wanted_;
  DataFileWriter file_;
};

}  // namespace wimble::table
