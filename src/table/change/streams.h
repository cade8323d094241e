// The streams of rows that changes are made from.
#pragma once

#include <functional>
#include <memory>

#include "table/format/transaction.h"
#include "table/read/table_scanner.h"

namespace wimble::table {

using BatchReaderPtr = std::unique_ptr<BatchReader>;

// The stream borrows `stop`. JSON stays as it is stored.
BatchReaderPtr ScanStored(const Table& table, TableScanOptions options, const StopToken& stop);
// Whole columns, by their exact names.
std::vector<OutputColumn> ColumnsNamed(std::span<const SchemaField> fields);

// A column of uint64 without nulls, such as _rowaddr.
inline std::span<const uint64_t> NumbersOf(const Array& column) {
  return {column.values.As<uint64_t>(), column.length};
}

// A batch of unnamed columns.
Array BatchOf(std::vector<Array> columns, uint64_t length);

// What `map` makes of each batch, whose columns need only convert to the schema's.
BatchReaderPtr MapBatches(BatchReaderPtr input, Schema schema, std::function<Array(Array)> map);

// Hands out a stream's rows in batches no longer than the caller wants.
class BatchCutter {
 public:
  BatchCutter(BatchReader& input, Memory& memory) : input_(input), memory_(memory) {}

  // From 1 to `most` rows, or nothing at the end.
  std::optional<Array> Next(uint64_t most);

 private:
  BatchReader& input_;
  Memory& memory_;
  Array batch_;
  uint64_t taken_ = 0;
};

}  // namespace wimble::table
