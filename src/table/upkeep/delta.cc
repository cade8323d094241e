#include "table/upkeep/delta.h"

#include "array/builder.h"
#include "table/history.h"
#include "table/ids/row_ids.h"
#include "table/read/table_scanner.h"

namespace wimble::table {
namespace {

// The fragments of `table` that `other`, which may be null, does not have exactly as they are.
FragmentEntries FragmentsNotIn(const Table& table, const Table* other) {
  FragmentEntries changed;
  for (size_t i = 0; i < table.fragments().size(); ++i) {
    const FragmentSummary& fragment = table.fragments()[i];
    const auto twin = other != nullptr ? other->fragments().Find(fragment.id) : std::nullopt;
    if (!twin || AsText(other->fragments()[*twin].message) != AsText(fragment.message)) {
      changed.push_back(table.fragments().Entry(i));
    }
  }
  return changed;
}

enum class RowChange : uint8_t { kInserted, kUpdated };

TableScanner ScanChanged(const TablePtr& before, const TablePtr& after, RowChange change) {
  TableScanOptions options;
  options.columns.emplace();
  for (const Field& field : after->schema().type->children)
    options.columns->push_back({field.name});
  for (const std::string_view name : {kRowIdColumn, kCreatedAtColumn, kUpdatedAtColumn}) {
    options.columns->push_back({std::string(name)});
  }
  const uint64_t since = before ? before->version() : 0;
  options.filter =
      ParseSql(change == RowChange::kInserted
                   ? Format("{} > {}", kCreatedAtColumn, since)
                   : Format("{0} <= {2} AND {1} > {2}", kCreatedAtColumn, kUpdatedAtColumn, since));
  options.fragments = FragmentsNotIn(*after, before.get());
  return {after, std::move(options)};
}

// Passes on those of a stream of row IDs that a version does not have.
class MissingIds final : public BatchReader {
 public:
  MissingIds(std::unique_ptr<BatchReader> ids, TablePtr table)
      : ids_(std::move(ids)), table_(std::move(table)) {}

  const Schema& schema() const override { return ids_->schema(); }

  std::optional<Array> Next() override {
    if (error_) std::rethrow_exception(error_);
    try {
      while (const std::optional<Array> batch = ids_->Next()) {
        if (Array missing = SelectMissing(*batch); missing.length != 0) return missing;
      }
      return std::nullopt;
    } catch (...) {
      error_ = std::current_exception();
      throw;
    }
  }

 private:
  Array SelectMissing(const Array& batch) const {
    Memory& memory = table_->memory();
    Vec<uint64_t> addresses(memory, batch.length);
    FindAddresses(*table_, {batch.children[0].values.As<uint64_t>(), batch.length},
                  addresses.data());
    Vec<uint32_t> missing(memory);
    for (uint32_t row = 0; row < batch.length; ++row) {
      if (addresses[row] == kNoAddress) missing.Push(row);
    }
    return Take(batch, missing, memory);
  }

  std::unique_ptr<BatchReader> ids_;
  TablePtr table_;
  std::exception_ptr error_;
};

}  // namespace

std::pair<TablePtr, TablePtr> Delta::OpenEnds() const {
  const auto open = [&](uint64_t version) {
    TablePtr table = OpenVersion(line_, version);
    if (!table->manifest().has_stable_row_ids()) {
      throw InvalidArgumentError(
          "version {} has no stable row IDs, so its rows cannot be followed; make the table with "
          "enable_stable_row_ids=True",
          version);
    }
    return table;
  };
  return {begin_ == 0 ? nullptr : open(begin_), open(end_)};
}

std::unique_ptr<BatchReader> Delta::InsertedRows(std::shared_ptr<const StopToken> stop) const {
  const auto [before, after] = OpenEnds();
  return ScanChanged(before, after, RowChange::kInserted).Read({.stop = std::move(stop)});
}

std::unique_ptr<BatchReader> Delta::UpdatedRows(std::shared_ptr<const StopToken> stop) const {
  const auto [before, after] = OpenEnds();
  return ScanChanged(before, after, RowChange::kUpdated).Read({.stop = std::move(stop)});
}

std::unique_ptr<BatchReader> Delta::DeletedRowIds(std::shared_ptr<const StopToken> stop) const {
  const auto [before, after] = OpenEnds();
  const bool has_any = before && begin_ < end_;
  TableScanOptions options;
  options.columns = std::vector<OutputColumn>{{std::string(kRowIdColumn)}};
  options.fragments = has_any ? FragmentsNotIn(*before, after.get()) : FragmentEntries();
  const TableScanner scanner(has_any ? before : after, std::move(options));
  return std::make_unique<MissingIds>(scanner.Read({.stop = std::move(stop)}), after);
}

Delta::Counts Delta::Count(const std::shared_ptr<const StopToken>& stop) const {
  const auto [before, after] = OpenEnds();
  Counts counts{ScanChanged(before, after, RowChange::kInserted).Count({.stop = stop}),
                ScanChanged(before, after, RowChange::kUpdated).Count({.stop = stop})};
  const std::unique_ptr<BatchReader> deleted = DeletedRowIds(stop);
  while (const std::optional<Array> batch = deleted->Next()) counts.deleted += batch->length;
  return counts;
}

}  // namespace wimble::table
