#include "table/read/fragment_reader.h"

#include "table/read/data_file_reader.h"
#include "table/read/table_plan.h"

namespace wimble::table {

FragmentReader::FragmentReader(TablePtr table, FragmentEntry fragment, TableScanOptions options) {
  TableScanOptions shaping;
  shaping.columns = std::move(options.columns);
  shaping.schema = std::move(options.schema);
  shaping.with_row_id = options.with_row_id;
  shaping.with_row_address = options.with_row_address;
  shaping.blobs = options.blobs;
  shaping.keep_jsonb = options.keep_jsonb;
  shaping.fragments.emplace().push_back(std::move(fragment));
  plan_ = std::make_shared<TablePlan>(std::move(table), std::move(shaping));
}

const Schema& FragmentReader::schema() const { return plan_->schema(); }

Array FragmentReader::Read(const Rows& rows) const {
  if (const uint64_t count = plan_->rows().slot_starts().back(); rows.bounds().end > count) {
    throw InvalidArgumentError("row {} is out of range: fragment {} has {} rows",
                               rows.bounds().end - 1, plan_->rows().FragmentId(0), count);
  }
  return plan_->scanner().ReadRows(0, rows);
}

Vec<uint64_t> ReadHiddenColumn(const Table& table, const FragmentEntry& fragment,
                               int32_t field_id) {
  const SchemaField field{.id = field_id, .arrow = {"lineage", MakeType(TypeId::kUInt64)}};
  const SchemaField* const projection[] = {&field};
  for (const DataFileEntry& file : fragment.files) {
    const std::optional<MappedField> mapped = MapFields(projection, file)[0];
    if (!mapped) continue;
    const auto reader = DataFileReader::Open(table, file, fragment.physical_rows, Reuse::kSoon);
    const ColumnPtr column = reader->OpenColumn(*mapped, table.memory())->column;
    const auto read = [&] {
      const Rows rows = RowRange{0, fragment.physical_rows};
      ReadSet reads(table.memory(), Reuse::kSoon);
      do column->Plan(rows, reads);
      while (reads.Fetch());
      const Array values = ReadColumn(*column, field.arrow.type, rows, reads);
      if (values.CountNulls() != 0) throw CorruptError("hidden column {} has nulls", field_id);
      Vec<uint64_t> numbers(table.memory());
      numbers.Append({values.values.As<uint64_t>(), values.length});
      return numbers;
    };
    return WithErrorContext([&] { return reader->name(); }, read);
  }
  throw CorruptError("fragment {} lacks its hidden column {}", fragment.id, field_id);
}

}  // namespace wimble::table
