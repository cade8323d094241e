// Opening files and tables, and scanning them.

#include <variant>

#include "api/boundary.h"
#include "array/arrow_c.h"
#include "base/interleave.h"
#include "scan/scanner.h"
#include "table/history.h"
#include "table/read/table_scanner.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"

struct wimble_scanner {
  std::variant<wimble::Scanner, wimble::table::TableScanner> prepared;
};

namespace wimble::boundary {
namespace {

// The stop also ends a read's waits for the network.
class StoppableReader final : public BatchReader {
 public:
  StoppableReader(std::unique_ptr<BatchReader> reader, std::shared_ptr<const StopToken> stop)
      : reader_(std::move(reader)), stop_(std::move(stop)) {}

  const Schema& schema() const override { return reader_->schema(); }
  std::optional<Array> Next() override {
    std::optional<Array> batch;
    WithStop(*stop_, [&] { batch = reader_->Next(); });
    return batch;
  }

 private:
  std::unique_ptr<BatchReader> reader_;
  std::shared_ptr<const StopToken> stop_;
};

class TakenRows final : public BatchReader {
 public:
  TakenRows(Schema schema, std::vector<Array> batches)
      : schema_(std::move(schema)), batches_(std::move(batches)) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override {
    if (next_ == batches_.size()) return std::nullopt;
    return std::move(batches_[next_++]);
  }

 private:
  Schema schema_;
  std::vector<Array> batches_;
  size_t next_ = 0;
};

ScanOptions ScanOptionsOf(const wimble_scan_options* given) {
  const wimble_scan_options options = ReadSized(given);
  const auto unless_zero = [](uint64_t count) {
    return count == 0 ? std::nullopt : std::optional(count);
  };
  ScanOptions scan{.filter = options.filter != nullptr ? ParseSql(options.filter) : nullptr,
                   .offset = options.offset,
                   .limit = unless_zero(options.limit),
                   .batch_size = unless_zero(options.batch_size),
                   .split_rows = unless_zero(options.split_rows)};
  if (options.columns != nullptr) {
    std::vector<OutputColumn>& columns = scan.columns.emplace();
    for (std::string& name : ListOf(options.columns)) columns.push_back({std::move(name)});
  }
  return scan;
}

// Calls `action(scanner, run options)`, whichever kind the scanner is.
template <class Out, class Action>
wimble_status RunScanner(const wimble_scanner* scanner, const wimble_run_options* given, Out* out,
                         const Action& action) {
  return Guard([&] {
    Required(out, "out");
    const wimble_run_options options = ReadSized(given);
    RunOptions run{.stop = options.stop != nullptr ? options.stop->token : nullptr,
                   .on_caller_only = options.on_caller_only};
    if (options.rows != nullptr) run.row_range = {options.rows->begin, options.rows->end};
    Stoppably(options.stop, [&](const StopToken& /*stop*/) {
      std::visit([&](const auto& own) { action(own, run); }, Required(scanner, "scanner").prepared);
    });
  });
}

std::vector<RowRange> SplitsOf(const Scanner& scanner, const RunOptions& /*run*/) {
  return scanner.Splits();
}

std::vector<RowRange> SplitsOf(const table::TableScanner& scanner, const RunOptions& run) {
  return scanner.Splits(run);
}

table::TablePtr OpenTableAt(const table::Line& line, const wimble_open_options& options) {
  if (options.tag == nullptr) {
    return options.version == 0 ? OpenLatest(line) : OpenVersion(line, options.version);
  }
  if (options.version != 0) throw InvalidArgumentError("give a version or a tag, not both");
  const table::Tag tag = ReadTag(*line.home, options.tag);
  return OpenVersion(LineOf(line.home, tag.branch), tag.version);
}

}  // namespace

// A function with C linkage is the same one in any namespace, though its visibility is not.
extern "C" {

WIMBLE_API wimble_status wimble_file_open(const wimble_context* context, const char* uri,
                                          const wimble_open_options* options, wimble_file** out) {
  return Guard([&] {
    wimble_file*& result = Required(out, "out");
    const wimble_open_options own = ReadSized(options);
    if (own.version != 0 || own.tag != nullptr)
      throw InvalidArgumentError("a file has no versions");
    const Location place = LocateFor(Required(context, "context"), uri, own.storage_options);
    Stoppably(own.stop, [&](const StopToken& /*stop*/) {
      auto file = OpenFile(*context->engine, place.store->Open(place.path), {context->verify});
      result = new wimble_file{context->engine, std::move(file)};
    });
  });
}

WIMBLE_API void wimble_file_free(wimble_file* file) { delete file; }

WIMBLE_API wimble_status wimble_table_open(const wimble_context* context, const char* uri,
                                           const wimble_open_options* options, wimble_table** out) {
  return Guard([&] {
    wimble_table*& result = Required(out, "out");
    const wimble_open_options own = ReadSized(options);
    const table::Line line = LineFor(Required(context, "context"), uri, own.storage_options);
    Stoppably(own.stop, [&](const StopToken& /*stop*/) {
      result = new wimble_table{OpenTableAt(line, own)};
    });
  });
}

WIMBLE_API uint64_t wimble_table_version(const wimble_table* table) {
  return table == nullptr ? 0 : table->table->version();
}

WIMBLE_API void wimble_table_free(wimble_table* table) { delete table; }

WIMBLE_API wimble_status wimble_file_scan(const wimble_file* file,
                                          const wimble_scan_options* options,
                                          wimble_scanner** out) {
  return Guard([&] {
    wimble_scanner*& result = Required(out, "out");
    const wimble_file& own = Required(file, "file");
    result = new wimble_scanner{Scanner(own.engine, own.file->source(), ScanOptionsOf(options))};
  });
}

WIMBLE_API wimble_status wimble_table_scan(const wimble_table* table,
                                           const wimble_scan_options* options,
                                           wimble_scanner** out) {
  return Guard([&] {
    wimble_scanner*& result = Required(out, "out");
    result = new wimble_scanner{
        table::TableScanner(Required(table, "table").table, {ScanOptionsOf(options)})};
  });
}

WIMBLE_API void wimble_scanner_free(wimble_scanner* scanner) { delete scanner; }

WIMBLE_API wimble_status wimble_scanner_schema(const wimble_scanner* scanner, ArrowSchema* out) {
  return RunScanner(scanner, nullptr, out,
                    [&](const auto& own, const RunOptions&) { ExportField(own.schema(), out); });
}

WIMBLE_API wimble_status wimble_scanner_read(const wimble_scanner* scanner,
                                             const wimble_run_options* options,
                                             ArrowArrayStream* out) {
  return RunScanner(scanner, options, out, [&](const auto& own, const RunOptions& run) {
    std::unique_ptr<BatchReader> rows = own.Read(run);
    if (run.stop) rows = std::make_unique<StoppableReader>(std::move(rows), run.stop);
    ExportStream(std::move(rows), out);
  });
}

WIMBLE_API wimble_status wimble_scanner_count(const wimble_scanner* scanner,
                                              const wimble_run_options* options, uint64_t* out) {
  return RunScanner(scanner, options, out,
                    [&](const auto& own, const RunOptions& run) { *out = own.Count(run); });
}

WIMBLE_API wimble_status wimble_scanner_take(const wimble_scanner* scanner,
                                             const uint64_t* positions, size_t count,
                                             const wimble_run_options* options,
                                             ArrowArrayStream* out) {
  return RunScanner(scanner, options, out, [&](const auto& own, const RunOptions& run) {
    if (count != 0) Required(positions, "positions");
    ExportStream(std::make_unique<TakenRows>(own.schema(), own.Take({positions, count}, run)), out);
  });
}

WIMBLE_API wimble_status wimble_scanner_splits(const wimble_scanner* scanner,
                                               const wimble_run_options* options,
                                               wimble_range** out, size_t* count) {
  return RunScanner(scanner, options, out, [&](const auto& own, const RunOptions& run) {
    Required(count, "count");
    if (run.row_range) throw InvalidArgumentError("splits are of all the rows");
    std::vector<wimble_range> splits;
    for (const RowRange split : SplitsOf(own, run)) splits.push_back({split.begin, split.end});
    *out = static_cast<wimble_range*>(CopyOut(splits.data(), splits.size() * sizeof splits[0]));
    *count = splits.size();
  });
}

}  // extern "C"
}  // namespace wimble::boundary
