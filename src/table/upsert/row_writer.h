// Writes an upsert's rows: first those that it updates, and then those that it inserts.
#pragma once

#include <optional>
#include <span>

#include "table/read/table_scanner.h"
#include "table/upsert/upsert.h"
#include "table/write/conform.h"
#include "table/write/fragment_writer.h"

namespace wimble::table {

class UpsertWriter {
 public:
  // Throws InvalidArgumentError if the source's columns do not fit the table's.
  UpsertWriter(Draft& draft, const Schema& source, const UpsertOptions& options,
               const StopToken& stop);

  // These rows of a batch of the source take the place of the table's at `addresses`.
  void Update(const Array& batch, std::span<const uint32_t> rows,
              std::span<const uint64_t> addresses);
  void Insert(const Array& batch);

  FragmentEntries Finish() { return fragments_.Finish(); }

 private:
  // Puts the columns that the source has, and those that it lacks, in the table's order.
  Array Interleave(const Array& given, const Array& kept) const;

  const Table& table_;
  const Schema& source_;
  const StopToken& stop_;
  Conformer partial_;
  std::optional<Conformer> filled_;   // Only an insert requires the missing columns to be nullable.
  std::optional<TableScanner> kept_;  // Of the columns that the source lacks.
  uint64_t rows_per_take_;
  FragmentWriter fragments_;
};

}  // namespace wimble::table
