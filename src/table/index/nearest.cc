#include "table/index/nearest.h"

#include <thread>

#include "array/convert.h"
#include "base/task_queue.h"
#include "table/index/errors.h"
#include "write/values.h"

namespace wimble::table {
namespace {

TableScanner ScanVectors(const TablePtr& table, const TableScanOptions& options) {
  const Nearest& nearest = *options.nearest;
  TableScanOptions scan;
  scan.columns = {{"vector", ColumnReference(nearest.column)}};
  scan.with_row_address = true;
  if (nearest.prefilter) scan.filter = options.filter;
  scan.row_range = options.row_range;
  scan.use_zones = options.use_zones;
  scan.fragments = options.fragments;
  scan.use_scalar_index = options.use_scalar_index;
  return {table, std::move(scan)};
}

void CheckQuery(const Nearest& nearest, const Type& type) {
  const index::VectorQuery& query = nearest.query;
  if (type.id != TypeId::kFixedSizeList || !type.children[0].type->is_float()) {
    throw ColumnTypeError("column '{}' is of {}, but a vector is a fixed-size list of floats",
                          nearest.column, ToString(type));
  }
  if (query.dimension != type.size || query.dimension == 0) {
    throw InvalidArgumentError("the query has {} values, but the vectors of column '{}' have {}",
                               query.dimension, nearest.column, type.size);
  }
  if (query.vectors.empty() || query.vectors.size() % query.dimension != 0 ||
      query.count() > INT32_MAX) {
    throw InvalidArgumentError("the query must have whole vectors, and at least one");
  }
  if (!std::ranges::all_of(query.vectors, [](double value) { return std::isfinite(value); })) {
    throw InvalidArgumentError("the query has a value that is null, NaN or infinite");
  }
  if (query.k == 0) throw InvalidArgumentError("k must be above 0");
}

using AppendRows = std::function<void(const Rows&, Builder&)>;

class FetchedColumn final : public Column {
 public:
  explicit FetchedColumn(AppendRows append) : append_(std::move(append)) {}

  void AddBoundaries(std::vector<uint64_t>& /*rows*/) const override {}
  void Plan(const Rows& /*rows*/, ReadSet& /*reads*/) const override {}
  std::unique_ptr<Cursor> Open(ReadSet& /*reads*/) const override {
    return std::make_unique<Fetcher>(append_);
  }

 private:
  class Fetcher final : public Cursor {
   public:
    explicit Fetcher(const AppendRows& append) : append_(append) {}
    void Read(const Rows& rows, Builder& out) override { append_(rows, out); }

   private:
    const AppendRows& append_;
  };

  AppendRows append_;
};

class FoundRows final : public Fragment {
 public:
  FoundRows(uint64_t row_count, std::function<AppendRows(size_t column)> open)
      : row_count_(row_count), open_(std::move(open)) {}

  const std::string& name() const override { return name_; }
  uint64_t row_count() const override { return row_count_; }
  AccessTraits traits() const override { return {}; }
  std::shared_ptr<const Column> OpenColumn(size_t column) const override {
    return std::make_shared<FetchedColumn>(open_(column));
  }

 private:
  std::string name_ = "the nearest rows";
  uint64_t row_count_;
  std::function<AppendRows(size_t)> open_;
};

AppendRows Fetching(TableScanner column, Array addresses) {
  return [column = std::move(column), addresses = std::move(addresses)](const Rows& rows,
                                                                        Builder& out) {
    const Array wanted = Select(addresses, rows, out.memory());
    const std::span span(wanted.values.As<uint64_t>(), wanted.length);
    for (const Array& batch : column.TakeAddresses(span, {.on_caller_only = true})) {
      out.Append(Convert(batch.children[0], out.type(), out.memory()));
    }
  };
}

}  // namespace

struct NearestPlan::Found {
  Array addresses;
  Array distances;
  Array queries;
};

NearestPlan::NearestPlan(TablePtr table, const TableScanOptions& options, const Schema& columns,
                         ScanOptions result)
    : table_(std::move(table)),
      nearest_(options.nearest),
      vectors_(ScanVectors(table_, options)),
      result_(std::move(result)) {
  CheckQuery(*nearest_, *vectors_.schema().type->children[0].type);
  if (options.include_deleted_rows) throw InvalidArgumentError("nearest finds only live rows");
  fetch_.fragments = options.fragments;
  fetch_.blobs = options.blobs;
  if (nearest_->prefilter) result_.filter = nullptr;

  std::vector<Field> fields = columns.type->children;
  fields.push_back({std::string(kDistanceColumn), MakeType(TypeId::kFloat32)});
  if (nearest_->with_query_index) {
    fields.push_back({std::string(kQueryIndexColumn), MakeType(TypeId::kInt32), false});
  }
  for (const Field& added : std::span(fields).subspan(columns.type->children.size())) {
    if (columns.type->FindChild(added.name)) {
      throw InvalidArgumentError("nearest adds a column '{}', but the table has one", added.name);
    }
  }
  schema_ = MakeSchema(std::move(fields), columns.metadata);
}

Scanner NearestPlan::WithoutRows() const {
  return {table_->home().context, std::make_shared<const Source>(Source{schema_}), result_};
}

NearestPlan::Found NearestPlan::Find(const RunOptions& run) const {
  Context& context = table_->context();
  Memory& memory = context.memory();
  const StopToken never_stopped;
  const StopToken& stop = run.stop ? *run.stop : never_stopped;
  const std::thread::id caller = std::this_thread::get_id();
  const auto poll = [&] {
    std::this_thread::get_id() == caller ? stop.Poll() : stop.ThrowIfStopped();
  };

  // Each thread measures the vectors that it reads, while they are in its cache.
  const std::vector<RowRange> splits = vectors_.Splits(run);
  index::Neighbours all(nearest_->query, memory);
  OrderedResults<index::Neighbours> results(context, stop,
                                            run.on_caller_only ? 1 : context.threads());
  for (const RowRange split : splits) {
    if (results.size() > 4 * context.threads()) all.Merge(results.Pop());
    results.Push([&, split] {
      index::Neighbours own(nearest_->query, memory);
      const auto batches = vectors_.Read({.row_range = split, .on_caller_only = true});
      while (const std::optional<Array> batch = batches->Next()) {
        poll();
        own.Measure(batch->children[0], batch->children[1].values.As<uint64_t>(), poll);
      }
      return own;
    });
  }
  while (!results.empty()) all.Merge(results.Pop());

  Vec<uint64_t> addresses(memory);
  Vec<float> distances(memory);
  Vec<int32_t> queries(memory);
  for (size_t query = 0; query < nearest_->query.count(); ++query) {
    for (const auto& [distance, address] : all.Finish(query)) {
      addresses.Push(address);
      distances.Push(distance);
      queries.Push(query);
    }
  }
  return {NumberArray(std::move(addresses)), NumberArray(std::move(distances)),
          NumberArray(std::move(queries))};
}

Scanner NearestPlan::Search(const RunOptions& run) const {
  const Found found = Find(run);
  const auto open = [found, table = table_, fetch = fetch_, type = schema_.type,
                     stored = *schema_.type->FindChild(kDistanceColumn)](size_t column) {
    if (column >= stored) {
      return AppendRows([values = column == stored ? found.distances : found.queries](
                            const Rows& rows, Builder& out) { out.Append(values, rows); });
    }
    TableScanOptions one = fetch;
    one.columns = {{type->children[column].name}};
    return Fetching({table, std::move(one)}, found.addresses);
  };
  Source source{schema_, {std::make_shared<FoundRows>(found.addresses.length, open)}};
  return {table_->home().context, std::make_shared<const Source>(std::move(source)), result_};
}

std::string NearestPlan::Explain(const RunOptions& run) const {
  const index::VectorQuery& query = nearest_->query;
  return Format("Nearest: column={} metric={} k={} queries={}, by exact search of:\n{}",
                nearest_->column, index::MetricName(query.metric), query.k, query.count(),
                vectors_.Explain(run));
}

}  // namespace wimble::table
