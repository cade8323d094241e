#include "table/change/rows.h"

#include <algorithm>

#include "expr/syntax.h"
#include "table/change/streams.h"
#include "table/deletions.h"
#include "table/fields.h"
#include "table/write/fitting.h"
#include "table/write/fragment_writer.h"
#include "table/write/row_remover.h"

namespace wimble::table {
namespace {

void VisitAddresses(const Table& table, TableScanOptions options, const StopToken& stop,
                    FunctionRef<void(std::span<const uint64_t>)> visit) {
  options.columns = {{std::string(kRowAddressColumn)}};
  const BatchReaderPtr rows = ScanStored(table, std::move(options), stop);
  while (const std::optional<Array> batch = rows->Next()) visit(NumbersOf(batch->children[0]));
}

// Within the expression, a numeral reaches a decimal column without passing through a double.
ExpressionPtr CastWithin(ExpressionPtr value, const SchemaField& column) {
  const TypePtr type = PlainType(column.arrow.type);
  if (!type->is_decimal() && !type->is_integer() && !type->is_utf8()) return value;
  const ExpressionPtr target = MakeExpression({.literal = {type}});
  return MakeExpression(
      {.kind = Expression::Kind::kCall, .name = "CAST", .arguments = {std::move(value), target}});
}

// The positions of the columns that are set, in the order of the values.
std::vector<size_t> FindUpdated(const Table& table, std::span<const OutputColumn> values) {
  if (values.empty()) throw InvalidArgumentError("an update must set at least one column");
  std::vector<size_t> positions;
  for (const OutputColumn& value : values) {
    const FieldChain chain = RequireField(table.fields(), value.name);
    if (chain.size() > 1) {
      throw UnsupportedError("an update can set only whole columns, not '{}'", value.name);
    }
    const size_t position = chain[0] - table.fields().fields.data();
    if (std::ranges::count(positions, position) != 0) {
      throw InvalidArgumentError("an update sets '{}' twice", value.name);
    }
    positions.push_back(position);
  }
  return positions;
}

TablePtr UpdateOnce(const Table& table, const UpdateRequest& request, uint64_t& row_count,
                    const StopToken& stop) {
  Draft draft(table);
  const std::vector<SchemaField>& fields = table.fields().fields;
  const std::vector<size_t> updated = FindUpdated(table, request.values);
  const auto name_column = [&](size_t i) {
    return [&, i] { return Format("column '{}'", fields[updated[i]].arrow.name); };
  };

  TableScanOptions scan{{.columns = ColumnsNamed(fields), .filter = request.filter}};
  scan.with_row_address = true;
  op::Update update;
  for (size_t i = 0; i < updated.size(); ++i) {
    const SchemaField& field = fields[updated[i]];
    (*scan.columns)[updated[i]].expression = CastWithin(request.values[i].expression, field);
    std::ranges::copy(FieldIds({&field, 1}), std::back_inserter(update.changed_fields));
  }
  const BatchReaderPtr rows = ScanStored(table, std::move(scan), stop);
  std::vector<Fitting> fittings;
  for (size_t i = 0; i < updated.size(); ++i) {
    fittings.push_back(WithErrorContext(name_column(i), [&] {
      return PlanFitting(rows->schema().type->children[updated[i]], fields[updated[i]].arrow,
                         Leeway::kAsSqlCast);
    }));
  }

  FragmentWriter writer(draft, table.fields(), request.format.value_or(table.manifest().format),
                        {.lineage = Lineage::kUpdated}, stop);
  RowRemover remover;
  while (std::optional<Array> batch = rows->Next()) {
    const Array addresses = std::move(batch->children.back());
    batch->children.pop_back();
    for (size_t i = 0; i < updated.size(); ++i) {
      Array& column = batch->children[updated[i]];
      column = WithErrorContext(name_column(i),
                                [&] { return Fit(fittings[i], column, table.memory()); });
    }
    writer.Move(BatchOf(std::move(batch->children), batch->length), NumbersOf(addresses));
    remover.Add(NumbersOf(addresses));
  }
  row_count = remover.row_count();
  if (row_count == 0) return table.shared_from_this();

  update.added = writer.Finish();
  RowRemover::Outcome outcome = remover.Finish(draft, stop);
  update.updated = std::move(outcome.updated);
  update.removed = std::move(outcome.removed);
  return Commit(draft, std::move(update), {}, stop);
}

}  // namespace

ChangedRows DeleteRows(const Table& table, const ExpressionPtr& filter,
                       const std::string& description, const RetryOptions& retry,
                       const StopToken& stop) {
  ChangedRows changed;
  changed.table = RetryOnConflict(table, retry, stop, [&](const Table& current) {
    Draft draft(current);
    RowRemover remover;
    VisitAddresses(current, {{.filter = filter}}, stop,
                   [&](std::span<const uint64_t> addresses) { remover.Add(addresses); });
    changed.row_count = remover.row_count();
    auto [updated, removed] = remover.Finish(draft, stop);
    return Commit(draft, op::Delete{std::move(updated), std::move(removed), description}, {}, stop);
  });
  return changed;
}

TablePtr DeleteAllRows(const Table& table, const StopToken& stop) {
  return RetryOnConflict(table, {}, stop, [&](const Table& current) {
    Draft draft(current);
    op::Delete deletion{.predicate = "true"};
    for (const FragmentSummary& fragment : current.fragments()) {
      deletion.removed.push_back(fragment.id);
    }
    return Commit(draft, std::move(deletion), {}, stop);
  });
}

std::optional<FragmentEntry> DeleteFromFragment(Draft& draft, const FragmentEntry& fragment,
                                                const ExpressionPtr& filter,
                                                const StopToken& stop) {
  Roaring rows;
  VisitAddresses(draft.table(), {{.filter = filter}, FragmentEntries{fragment}}, stop,
                 [&](std::span<const uint64_t> addresses) {
                   for (const uint64_t address : addresses) rows.Add(OffsetOf(address));
                 });
  return DeleteFromFragment(draft, fragment, rows);
}

std::optional<FragmentEntry> DeleteFromFragment(Draft& draft, const FragmentEntry& fragment,
                                                const Roaring& rows) {
  if (rows.end() > fragment.physical_rows) {
    throw InvalidArgumentError("fragment {} has no row {}", fragment.id, rows.end() - 1);
  }
  if (rows.empty()) return fragment;
  return WithDeletedRows(draft, fragment, DeletedRows(draft.table(), fragment)->Unite(rows));
}

ChangedRows UpdateRows(const Table& table, const UpdateRequest& request, const StopToken& stop) {
  ChangedRows changed;
  changed.table = RetryOnConflict(table, request.retry, stop, [&](const Table& current) {
    return UpdateOnce(current, request, changed.row_count, stop);
  });
  return changed;
}

}  // namespace wimble::table
