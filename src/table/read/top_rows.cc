#include "table/read/top_rows.h"

#include <algorithm>
#include <deque>

#include "table/read/scanned_rows.h"

namespace wimble::table {
namespace {

// Fetching a row costs about as much as scanning this many.
constexpr uint64_t kScannedPerFetched = 256;
constexpr uint64_t kFetchedAtOnce = 1024;

TableScanOptions RankingOptions(TableScanOptions options) {
  options.columns = {{std::string(kRowAddressColumn)}};
  options.schema.reset();
  options.with_row_id = options.strict_batch_size = false;
  options.batch_size = kFetchedAtOnce;
  return options;
}

TableScanOptions FetchingOptions(TableScanOptions options) {
  options.filter.reset();
  options.row_range.reset();
  options.order_by.clear();
  options.offset = 0;
  options.limit.reset();
  return options;
}

class Fetcher final : public BatchReader {
 public:
  Fetcher(std::unique_ptr<BatchReader> addresses, TableScanner rows, RunOptions run)
      : addresses_(std::move(addresses)), rows_(std::move(rows)), run_(std::move(run)) {
    run_.row_range.reset();
  }

  const Schema& schema() const override { return rows_.schema(); }

  std::optional<Array> Next() override {
    while (fetched_.empty()) {
      if (!batch_) batch_ = addresses_->Next();
      if (!batch_) return std::nullopt;
      const std::span addresses(batch_->children[0].values.As<uint64_t>(), batch_->length);
      std::ranges::move(rows_.TakeAddresses(addresses, run_), std::back_inserter(fetched_));
      batch_.reset();
    }
    Array rows = std::move(fetched_.front());
    fetched_.pop_front();
    return rows;
  }

 private:
  std::unique_ptr<BatchReader> addresses_;
  TableScanner rows_;
  RunOptions run_;
  std::optional<Array> batch_;  // Of addresses, until their rows have been fetched.
  std::deque<Array> fetched_;
};

}  // namespace

bool TopRows::Suits(const Table& table, const TableScanOptions& options) {
  if (options.order_by.empty() || !options.limit || options.nearest) return false;
  // An address may then be null, or be shared by fragments that have no ID yet.
  if (options.include_deleted_rows || options.fragments) return false;
  const auto is_scanned_anyway = [&](const OutputColumn& column) {
    return !column.expression &&
           (column.name == kRowAddressColumn ||
            std::ranges::count(options.order_by, column.name, &Ordering::column) != 0);
  };
  if (options.columns && std::ranges::all_of(*options.columns, is_scanned_anyway)) return false;
  return *options.limit <= ScannedRows::Of(table, false)->position_count() / kScannedPerFetched;
}

TopRows::TopRows(const TablePtr& table, const TableScanOptions& options)
    : ranking_(table, RankingOptions(options)), fetching_(table, FetchingOptions(options)) {}

std::unique_ptr<BatchReader> TopRows::Read(const RunOptions& run) const {
  return std::make_unique<Fetcher>(ranking_.Read(run), fetching_, run);
}

}  // namespace wimble::table
