#include "table/read/table_scanner.h"

#include <algorithm>

#include "query/rebatch.h"
#include "table/ids/row_ids.h"
#include "table/read/table_plan.h"

namespace wimble::table {
namespace {

constexpr uint64_t kDefaultStrictBatchSize = 8192;
constexpr const char* kFetchLine = "Take: the result's columns, by _rowaddr\n";

void CheckCanTake(const TableScanOptions& options, const RunOptions& run) {
  if (options.nearest) throw InvalidArgumentError("a take cannot search for nearest neighbours");
  if (options.filter || options.row_range || run.row_range || options.limit ||
      options.offset != 0 || !options.order_by.empty()) {
    throw InvalidArgumentError(
        "a take cannot have a filter, a row range, an offset, a limit or an ordering");
  }
}

bool IsScannersOwn(const TableScanOptions& options) {
  return options.order_by.empty() && !options.strict_batch_size;
}

Schema PresentSchema(const Table& table, Presentation presentation) {
  std::vector<Field> fields;
  for (const SchemaField& field : table.fields().fields) {
    fields.push_back(PresentedField(table, field, presentation).result());
  }
  return MakeSchema(std::move(fields), table.fields().metadata);
}

}  // namespace

TableScanner::TableScanner(TablePtr table, TableScanOptions options)
    : plan_(std::make_shared<TablePlan>(std::move(table), std::move(options))) {}

const Schema& TableScanner::schema() const { return plan_->schema(); }

uint64_t TableScanner::row_count() const { return plan_->rows().position_count(); }

std::unique_ptr<BatchReader> TableScanner::Read(const RunOptions& run) const {
  const TableScanOptions& options = plan_->options();
  if (IsScannersOwn(options)) return std::apply(&Scanner::Read, plan_->Start(run));

  const std::shared_ptr<Context>& context = plan_->table().home().context;
  Rebatching shape{.schema = schema(), .most_rows = options.batch_size};
  if (options.strict_batch_size) {
    shape.most_rows = shape.least_rows = options.batch_size.value_or(kDefaultStrictBatchSize);
  }
  if (const auto& top = plan_->top_rows())
    return Rebatch(context, top->Read(run), std::move(shape));
  std::unique_ptr<BatchReader> batches = std::apply(&Scanner::Read, plan_->Start(run));
  if (!options.order_by.empty()) {
    SortOptions sort{{plan_->sort_keys().begin(), plan_->sort_keys().end()}, {}, run.stop};
    if (options.limit && *options.limit <= UINT64_MAX - options.offset) {
      sort.limit = options.offset + *options.limit;
    }
    batches = Sort(context, std::move(batches), std::move(sort));
    shape.offset = options.offset;
  }
  return Rebatch(context, std::move(batches), std::move(shape));
}

std::vector<Array> TableScanner::ReadAll(const RunOptions& run) const {
  if (IsScannersOwn(plan_->options())) return std::apply(&Scanner::ReadAll, plan_->Start(run));
  std::vector<Array> batches;
  const std::unique_ptr<BatchReader> stream = Read(run);
  while (std::optional<Array> batch = stream->Next()) {
    LeaveBudget(batches.emplace_back(*std::move(batch)));
  }
  return batches;
}

uint64_t TableScanner::Count(const RunOptions& run) const {
  const uint64_t count = plan_->passes_every_row() ? plan_->PositionsOf(run).size()
                                                   : std::apply(&Scanner::Count, plan_->Start(run));
  const TableScanOptions& options = plan_->options();
  if (options.order_by.empty()) return count;
  return std::min(count - std::min(count, options.offset), options.limit.value_or(count));
}

std::vector<Array> TableScanner::Take(std::span<const uint64_t> positions,
                                      const RunOptions& run) const {
  CheckCanTake(plan_->options(), run);
  const ScannedRows& rows = plan_->rows();
  for (const uint64_t position : positions) {
    if (position >= rows.position_count()) {
      throw InvalidArgumentError("row {} is out of range: there are {} rows", position,
                                 rows.position_count());
    }
  }
  if (!rows.skips_rows()) return plan_->scanner().Take(positions, run);
  return plan_->scanner().Take(rows.SlotsAt(plan_->table(), positions), run);
}

std::vector<Array> TableScanner::TakeAddresses(std::span<const uint64_t> addresses,
                                               const RunOptions& run) const {
  CheckCanTake(plan_->options(), run);
  return plan_->scanner().Take(plan_->rows().SlotsOf(plan_->table(), addresses), run);
}

std::vector<Array> TableScanner::TakeIds(std::span<const uint64_t> ids,
                                         const RunOptions& run) const {
  const Table& table = plan_->table();
  if (!table.manifest().has_stable_row_ids()) return TakeAddresses(ids, run);
  Vec<uint64_t> addresses(table.memory(), ids.size());
  FindAddresses(table, ids, addresses.data());
  addresses.Resize(std::remove(addresses.begin(), addresses.end(), kNoAddress) - addresses.begin());
  return TakeAddresses(addresses, run);
}

std::vector<RowRange> TableScanner::Splits(const RunOptions& run) const {
  std::vector<RowRange> splits;
  const RowRange range = plan_->RangeOf(run);
  if (plan_->nearest()) return {range};
  plan_->SearchIndexes(run);
  uint64_t begin = range.begin;
  for (const RowRange slots : plan_->scanner().Splits(plan_->InSlots(range, run))) {
    const uint64_t end = plan_->rows().PositionOf(plan_->table(), slots.end);
    if (end > begin) splits.push_back({std::exchange(begin, end), end});
  }
  return splits;
}

std::string TableScanner::Explain(const RunOptions& run) const {
  if (const auto& top = plan_->top_rows()) return kFetchLine + top->ranking().Explain(run);
  if (const auto& nearest = plan_->nearest()) return plan_->Describe() + nearest->Explain(run);
  plan_->SearchIndexes(run);
  return plan_->Describe() + plan_->scanner().Explain(plan_->InSlots(run));
}

std::string TableScanner::Analyze(const RunOptions& run) const {
  if (const auto& top = plan_->top_rows()) return kFetchLine + top->ranking().Analyze(run);
  const auto [scanner, own_run] = plan_->Start(run);
  return (plan_->nearest() ? Explain(run) : plan_->Describe()) + scanner.Analyze(own_run);
}

Schema ResultSchema(const Table& table, BlobHandling blobs) {
  return PresentSchema(table, {blobs});
}

Schema DeclaredSchema(const Table& table) { return PresentSchema(table, {}); }

}  // namespace wimble::table
