#include "table/read/table_plan.h"

#include <algorithm>
#include <array>

namespace wimble::table {
namespace {

void PutLast(std::vector<OutputColumn>& columns, std::string_view name) {
  const auto found = std::ranges::find(columns, name, &OutputColumn::name);
  if (found == columns.end()) {
    columns.push_back({std::string(name)});
  } else if (!found->expression) {
    std::rotate(found, found + 1, columns.end());
  }
}

std::vector<OutputColumn> OutputColumns(const Table& table, const TableScanOptions& options) {
  std::vector<OutputColumn> columns;
  const auto add_all = [&] {
    for (const SchemaField& field : table.fields().fields) columns.push_back({field.arrow.name});
  };
  if (options.columns) {
    for (const OutputColumn& column : *options.columns) {
      if (column.name == "*" && !column.expression && !table.schema().type->FindChild("*")) {
        add_all();
      } else {
        columns.push_back(column);
      }
    }
  } else {
    add_all();
  }
  if (options.nearest) {
    const auto lacks = [&](std::string_view name) {
      return std::ranges::count(columns, name, &OutputColumn::name) == 0;
    };
    if (options.nearest->with_query_index && lacks(kQueryIndexColumn)) {
      columns.insert(columns.begin(), {std::string(kQueryIndexColumn)});
    }
    if (options.nearest->with_distance && lacks(kDistanceColumn)) PutLast(columns, kDistanceColumn);
  }
  if (options.with_row_id) PutLast(columns, kRowIdColumn);
  if (options.with_row_address) PutLast(columns, kRowAddressColumn);
  return columns;
}

void ReadAsJsonb(std::vector<OutputColumn>& columns, const Type& scanned) {
  for (const Field& field : scanned.children) {
    if (!field.name.starts_with(ScannedColumns::kJsonbPrefix)) continue;
    for (OutputColumn& column : columns) {
      const std::string name = std::string(ScannedColumns::kJsonbPrefix) + column.name;
      if (!column.expression && (name == field.name || name.starts_with(field.name + '.'))) {
        column.expression = ColumnReference(name);
      }
    }
  }
}

}  // namespace

TablePlan::TablePlan(TablePtr table, TableScanOptions options) : options_(std::move(options)) {
  if (TopRows::Suits(*table, options_)) top_rows_.emplace(table, options_);
  const bool with_deleted = options_.include_deleted_rows;
  auto indexed = options_.nearest ? nullptr : IndexedRows::For(table, options_);
  auto fragments = options_.nearest ? options_.fragments : std::exchange(options_.fragments, {});
  fragments_ = {
      table, ScannedColumns::Of(*table, {options_.blobs, options_.keep_jsonb}),
      fragments ? std::make_shared<const ScannedRows>(*table, std::move(fragments), with_deleted)
                : ScannedRows::Of(*table, with_deleted),

      with_deleted, std::move(indexed)};
  if (options_.row_range) Checked(*options_.row_range);
  if (options_.batch_size == 0) throw InvalidArgumentError("batch_size must be above 0");

  ScanOptions scan = static_cast<const ScanOptions&>(options_);
  std::vector<OutputColumn>& columns = scan.columns.emplace(OutputColumns(*table, options_));
  if (options_.keep_jsonb) ReadAsJsonb(columns, *fragments_.columns->schema.type);
  const size_t result_count = columns.size();
  for (const auto& [name, ascending, nulls_first] : options_.order_by) {
    const auto found = std::ranges::find_if(columns, [&](const OutputColumn& column) {
      return column.name == name && !column.expression;
    });
    sort_keys_.push_back({static_cast<size_t>(found - columns.begin()), ascending, nulls_first});
    if (found == columns.end()) columns.push_back({"", ColumnReference(name)});
  }
  scan.row_range.reset();
  if (passes_every_row() || !sort_keys_.empty()) {
    scan.offset = 0;
    scan.limit.reset();
  }
  if (options_.strict_batch_size || !sort_keys_.empty()) scan.batch_size.reset();
  const bool has_extra_keys = columns.size() != result_count;

  if (options_.nearest) {
    scanner_ = nearest_.emplace(table, options_, fragments_.columns->schema, std::move(scan))
                   .WithoutRows();
  } else {
    scanner_.emplace(table->home().context, ToFragmentSet(fragments_), std::move(scan));
  }
  schema_ = scanner_->schema();
  if (has_extra_keys) {
    std::vector<Field> fields = schema_.type->children;
    fields.resize(result_count);
    schema_.type = MakeStructType(std::move(fields));
  }
}

RowRange TablePlan::Checked(RowRange positions) const {
  if (positions.begin > positions.end || positions.end > rows().position_count()) {
    throw InvalidArgumentError("row_range ({}, {}) is not a range within the {} rows",
                               positions.begin, positions.end, rows().position_count());
  }
  return positions;
}

RowRange TablePlan::RangeOf(const RunOptions& run) const {
  RowRange range = options_.row_range.value_or(RowRange{0, rows().position_count()});
  if (run.row_range) {
    range.begin = std::max(range.begin, Checked(*run.row_range).begin);
    range.end = std::max(range.begin, std::min(range.end, run.row_range->end));
  }
  return range;
}

RowRange TablePlan::PositionsOf(const RunOptions& run) const {
  RowRange range = RangeOf(run);
  if (passes_every_row() && sort_keys_.empty()) {
    range.begin += std::min(range.size(), options_.offset);
    range.end = range.begin + std::min(range.size(), options_.limit.value_or(UINT64_MAX));
  }
  return range;
}

RunOptions TablePlan::InSlots(RowRange positions, const RunOptions& run) const {
  RunOptions in_slots = run;
  in_slots.row_range.reset();
  if (positions.size() != rows().position_count()) {
    const Vec<uint64_t> slots = rows().SlotsAt(table(), std::array{positions.begin, positions.end});
    in_slots.row_range = {slots[0], slots[1]};
  }
  return in_slots;
}

void TablePlan::SearchIndexes(const RunOptions& run) const {
  const StopToken never_stopped;
  if (fragments_.indexed) fragments_.indexed->Search(run.stop ? *run.stop : never_stopped);
}

std::pair<Scanner, RunOptions> TablePlan::Start(const RunOptions& run) const {
  if (nearest_) return {nearest_->Search(run), {{}, run.stop, run.on_caller_only}};
  SearchIndexes(run);
  return {scanner(), InSlots(run)};
}

std::string TablePlan::Describe() const {
  std::string text;
  if (!sort_keys_.empty()) {
    std::string keys;
    for (const auto& [name, ascending, nulls_first] : options_.order_by) {
      keys += Format("{}{} {} NULLS {}", keys.empty() ? "" : ", ", name, ascending ? "ASC" : "DESC",
                     nulls_first ? "FIRST" : "LAST");
    }
    text += Format("Sort: [{}]", keys);
    if (options_.offset != 0) text += Format(" offset={}", options_.offset);
    if (options_.limit) text += Format(" limit={}", *options_.limit);
    text += '\n';
  }
  if (const Preselection* hits = fragments_.preselected()) text += hits->explanation;
  if (!text.empty() && !text.ends_with('\n')) text += '\n';
  return text;
}

}  // namespace wimble::table
