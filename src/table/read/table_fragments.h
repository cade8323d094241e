// A table's fragments as the scan sees them: its fields and then the system columns, whichever
// files hold them, and deletions as starting rows.
#pragma once

#include <memory>

#include "scan/fragment_set.h"
#include "table/index/planner.h"
#include "table/read/presentation.h"
#include "table/read/scanned_rows.h"

namespace wimble::table {

// The columns that a scan may name.
struct ScannedColumns {
  // Cached. The result borrows from the table.
  static std::shared_ptr<const ScannedColumns> Of(const Table& table, Presentation presentation);

  // Expressions always see JSON as text. For keep_jsonb, a field with any comes again after the
  // others, as it is stored, with this ahead of its name.
  static constexpr std::string_view kJsonbPrefix = "\x1F";

  std::vector<PresentedField> fields;
  Schema schema;  // Their results, and then the system columns.

  uint64_t size_bytes() const { return 1024 * schema.type->children.size(); }
};

struct TableFragments {
  TablePtr table;
  std::shared_ptr<const ScannedColumns> columns;
  std::shared_ptr<const ScannedRows> rows;
  bool include_deleted_rows = false;
  std::shared_ptr<IndexedRows> indexed;  // May be null.

  // What the indexes have found. May be null.
  const Preselection* preselected() const { return indexed ? indexed->found() : nullptr; }
};

std::unique_ptr<FragmentSet> ToFragmentSet(TableFragments fragments);

}  // namespace wimble::table
