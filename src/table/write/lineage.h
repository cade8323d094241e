#pragma once

#include <span>

#include "table/ids/row_ids.h"
#include "table/write/fragment_writer.h"

namespace wimble::table {

// Gathers the IDs and lineage of the rows that move into one fragment.
class MovedLineage {
 public:
  MovedLineage(const Table& table, Lineage lineage);

  // The next rows, by their addresses in the table.
  void Add(std::span<const uint64_t> origins);
  // Gives them to the fragment, and starts again.
  void MoveTo(FragmentEntry& fragment);

 private:
  void AddRows(uint32_t fragment_id, const Rows& rows);

  const Table& table_;
  Lineage lineage_;
  Vec<uint64_t> ids_;
  Vec<uint64_t> created_at_;
  Vec<uint64_t> updated_at_;
};

}  // namespace wimble::table
