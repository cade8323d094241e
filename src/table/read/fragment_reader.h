// Reads physical rows of one fragment, deleted or not, on the calling thread.
#pragma once

#include <memory>

#include "table/read/table_scanner.h"

namespace wimble::table {

// Thread-safe.
class FragmentReader {
 public:
  // The fragment need not be committed. Of the options, only those that shape the result count:
  // columns, schema, with_row_id, with_row_address, blobs and keep_jsonb.
  FragmentReader(TablePtr table, FragmentEntry fragment, TableScanOptions options);

  const Schema& schema() const;

  // One batch, within the budget. The rows must lie below the fragment's physical_rows.
  Array Read(const Rows& rows) const;

 private:
  std::shared_ptr<const class TablePlan> plan_;
};

// The value of kRowIdField, kCreatedAtField or kUpdatedAtField for each physical row. Throws
// CorruptError if no data file has that column, or if it has a null.
Vec<uint64_t> ReadHiddenColumn(const Table& table, const FragmentEntry& fragment, int32_t field_id);

}  // namespace wimble::table
