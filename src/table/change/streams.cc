#include "table/change/streams.h"

#include <algorithm>

namespace wimble::table {
namespace {

class MappedBatches final : public BatchReader {
 public:
  MappedBatches(BatchReaderPtr input, Schema schema, std::function<Array(Array)> map)
      : input_(std::move(input)), schema_(std::move(schema)), map_(std::move(map)) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override {
    std::optional<Array> batch = input_->Next();
    return batch ? std::optional(map_(*std::move(batch))) : std::nullopt;
  }

 private:
  BatchReaderPtr input_;
  Schema schema_;
  std::function<Array(Array)> map_;
};

}  // namespace

BatchReaderPtr ScanStored(const Table& table, TableScanOptions options, const StopToken& stop) {
  options.keep_jsonb = true;
  return TableScanner(table.shared_from_this(), std::move(options)).Read(RunUntil(stop));
}

std::vector<OutputColumn> ColumnsNamed(std::span<const SchemaField> fields) {
  std::vector<OutputColumn> columns;
  for (const SchemaField& field : fields) columns.push_back({field.arrow.name});
  return columns;
}

Array BatchOf(std::vector<Array> columns, uint64_t length) {
  std::vector<Field> fields;
  fields.reserve(columns.size());
  for (const Array& column : columns) fields.push_back({.type = column.type});
  return {
      .type = MakeStructType(std::move(fields)), .length = length, .children = std::move(columns)};
}

BatchReaderPtr MapBatches(BatchReaderPtr input, Schema schema, std::function<Array(Array)> map) {
  return std::make_unique<MappedBatches>(std::move(input), std::move(schema), std::move(map));
}

std::optional<Array> BatchCutter::Next(uint64_t most) {
  while (taken_ == batch_.length) {
    std::optional<Array> next = input_.Next();
    if (!next) return std::nullopt;
    batch_ = *std::move(next);
    taken_ = 0;
  }
  const uint64_t count = std::min(most, batch_.length - taken_);
  return Slice(batch_, std::exchange(taken_, taken_ + count), count, memory_);
}

}  // namespace wimble::table
