// Writes rows as new fragments, of one data file each.
#pragma once

#include <functional>
#include <memory>

#include "table/format/transaction.h"
#include "table/write/data_file_writer.h"

namespace wimble::table {

// What rows that move take with them, if the table has stable row IDs.
enum class Lineage : uint8_t {
  kNone,     // The caller sees to it.
  kUpdated,  // Their IDs and created_at, as op::Update wants.
  kKept,     // Their updated_at too, as op::Rewrite wants.
};

struct FragmentOptions {
  uint64_t max_rows = uint64_t{1} << 20;
  uint64_t max_bytes = uint64_t{90} << 30;  // Kept to by estimate.
  Lineage lineage = Lineage::kNone;
  BlobOptions blobs;
  // Called on the writing thread before a fragment's first row, and after its last.
  std::function<void(const FragmentEntry&)> on_begin;
  std::function<void(const FragmentEntry&)> on_complete;
  // Called there after each batch and each fragment, with the totals so far.
  std::function<void(uint64_t rows, uint64_t bytes, uint64_t files)> progress;
};

// Its batches and its threading are those of DataFileWriter.
class FragmentWriter {
 public:
  FragmentWriter(Draft& draft, FieldList fields, DataFormat format, FragmentOptions options,
                 const StopToken& stop);
  ~FragmentWriter();

  // Rows that are new to the table.
  void Add(const Array& batch);
  // Rows that take the place of those at `origins` in draft.table(), which the caller deletes.
  // Moved rows come first in a fragment, so after Add this may start another.
  void Move(const Array& batch, std::span<const uint64_t> origins);

  // None is empty, and all have the ID 0.
  FragmentEntries Finish();

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace wimble::table
