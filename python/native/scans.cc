// Expressions, sources, scanners and their streams.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"
#include "native/arrow.h"
#include "native/bindings.h"
#include "native/positions.h"
#include "scan/scanner.h"

namespace wimble::python {
namespace {

using namespace nb::literals;

using Bounds = std::pair<uint64_t, uint64_t>;

struct ExpressionHandle {
  ExpressionPtr expression;
};

ExpressionPtr Unwrap(const std::optional<ExpressionHandle>& handle) {
  return handle ? handle->expression : nullptr;
}

std::optional<RowRange> ToRange(const std::optional<Bounds>& bounds) {
  if (!bounds) return std::nullopt;
  return RowRange{bounds->first, bounds->second};
}

RunOptions Interruptible(const std::optional<Bounds>& row_range, bool on_caller_only = false) {
  return {.row_range = ToRange(row_range),
          .stop = std::make_shared<StopToken>(MakeSignalPoll()),
          .on_caller_only = on_caller_only};
}

// A C stream can report only a message, so Ctrl-C is signalled again for its consumer to see.
std::shared_ptr<const StopToken> MakeStopForConsumer() {
  return std::make_shared<StopToken>([poll = MakeSignalPoll()] {
    try {
      poll();
    } catch (const CallbackError& error) {
      WithGil([&] {
        if (error.exception().type().is(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
      });
      throw CancelledError("the scan was interrupted: {}", error.what());
    }
  });
}

bool HasCategories(const Type& type) {
  return type.categories ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return HasCategories(*child.type); });
}

// Only a batch can carry categories, so a result without rows may need one.
std::vector<Array> WithCategories(std::vector<Array> batches, const TypePtr& type) {
  if (batches.empty() && HasCategories(*type)) {
    Memory& memory = Context::Default()->memory();
    LeaveBudget(batches.emplace_back(Convert(MakeNulls(PlainType(type), 0, memory), type, memory)));
  }
  return batches;
}

// A Python iterator of record batches.
class BatchIterator {
 public:
  BatchIterator(std::unique_ptr<BatchReader> reader, BatchConverter converter)
      : reader_(DropGilToWait(std::move(reader))), converter_(std::move(converter)) {}

  nb::object Next() {
    if (reading_) throw InvalidArgumentError("another thread is reading this stream");
    std::optional<Array> batch;
    if (reader_) {
      const Reading reading(reading_);
      batch = reader_->Next();
    }
    if (!batch) {
      Close();
      throw nb::stop_iteration();
    }
    return converter_.ToBatch(std::move(*batch));
  }

  void Close() {
    if (reading_) throw InvalidArgumentError("another thread is reading this stream");
    reader_.reset();
  }

 private:
  struct Reading {
    explicit Reading(bool& reading) : flag(reading) { flag = true; }
    ~Reading() { flag = false; }
    bool& flag;
  };

  std::unique_ptr<BatchReader> reader_;
  BatchConverter converter_;
  bool reading_ = false;  // Guarded by the GIL.
};

class ScannerHandle {
 public:
  ScannerHandle(const std::shared_ptr<const Source>& source, ScanOptions options)
      : row_count_(source->row_count()),
        scanner_(
            WithoutGil([&] { return Scanner(Context::Default(), source, std::move(options)); })) {}

  nb::object schema() { return converter().schema(); }

  nb::object ToTable(const std::optional<Bounds>& row_range, bool on_caller_only) {
    const RunOptions run = Interruptible(row_range, on_caller_only);
    return converter().ToTable(
        WithoutGil([&] { return WithCategories(scanner_.ReadAll(run), scanner_.schema().type); }));
  }

  BatchIterator ToBatches(const std::optional<Bounds>& row_range, bool on_caller_only) {
    return {scanner_.Read(Interruptible(row_range, on_caller_only)), converter()};
  }

  nb::capsule ToStream() const {
    return StreamToPython(scanner_.Read({.stop = MakeStopForConsumer()}));
  }

  nb::object Take(nb::handle indices) {
    const Vec<uint64_t> positions =
        PositionsFromPython(indices, row_count_, Context::Default()->memory());
    const RunOptions run = Interruptible(std::nullopt);
    return converter().ToTable(WithoutGil([&] { return scanner_.Take(positions, run); }));
  }

  uint64_t Count(const std::optional<Bounds>& row_range) const {
    return WithoutGil([&] { return scanner_.Count(Interruptible(row_range)); });
  }

  std::vector<Bounds> Splits() const {
    std::vector<Bounds> splits;
    const GilRelease release;
    for (const RowRange& split : scanner_.Splits()) splits.emplace_back(split.begin, split.end);
    return splits;
  }

  nb::object Explain() const {
    return TextToPython(WithoutGil([&] { return scanner_.Explain(Interruptible(std::nullopt)); }));
  }
  nb::object Analyze() const {
    return TextToPython(WithoutGil([&] { return scanner_.Analyze(Interruptible(std::nullopt)); }));
  }

 private:
  const BatchConverter& converter() {
    if (!converter_) {
      BatchConverter made(scanner_.schema());  // This may let another thread get here first.
      if (!converter_) converter_ = std::move(made);
    }
    return *converter_;
  }

  uint64_t row_count_;
  Scanner scanner_;
  std::optional<BatchConverter> converter_;  // Counting needs none.
};

using Columns = std::vector<std::pair<nb::bytes, std::optional<ExpressionHandle>>>;

ScannerHandle MakeScanner(const SourceHandle& source, const std::optional<Columns>& columns,
                          const std::optional<ExpressionHandle>& filter,
                          const std::optional<Bounds>& row_range, uint64_t offset,
                          std::optional<uint64_t> limit, std::optional<uint64_t> batch_size,
                          nb::handle schema, std::optional<uint64_t> split_rows, bool use_zones,
                          bool use_shortcuts) {
  ScanOptions options{.filter = Unwrap(filter),
                      .row_range = ToRange(row_range),
                      .offset = offset,
                      .limit = limit,
                      .batch_size = batch_size,
                      .split_rows = split_rows,
                      .use_zones = use_zones,
                      .use_shortcuts = use_shortcuts};
  if (columns) {
    std::vector<OutputColumn>& outputs = options.columns.emplace();
    for (const auto& [name, value] : *columns) outputs.push_back({CopyOf(name), Unwrap(value)});
  }
  if (!schema.is_none()) options.schema = SchemaFromPython(schema);
  return {source.source, std::move(options)};
}

}  // namespace

void BindScans(nb::module_& module) {
  nb::class_<ExpressionHandle>(module, "Expression")
      .def_static("from_sql",
                  [](const nb::bytes& text) { return ExpressionHandle{ParseSql(ViewOf(text))}; })
      .def_static("from_arrow",
                  [](const nb::bytes& ipc_file) {
                    return ExpressionHandle{ParseArrowExpression(AsBytes(ViewOf(ipc_file)))};
                  })
      .def("with_sql_rules",
           [](const ExpressionHandle& self) {
             return ExpressionHandle{WithSqlRules(*self.expression)};
           })
      .def("__and__", [](const ExpressionHandle& self, const ExpressionHandle& other) {
        return ExpressionHandle{Conjunction(self.expression, other.expression)};
      });

  nb::class_<BatchIterator>(module, "BatchIterator")
      .def("__iter__", [](nb::handle self) { return nb::borrow(self); })
      .def("__next__", &BatchIterator::Next)
      .def("close", &BatchIterator::Close);

  nb::class_<ScannerHandle>(module, "Scanner")
      .def("schema", &ScannerHandle::schema)
      .def("to_table", &ScannerHandle::ToTable, "row_range"_a.none(), "on_caller_only"_a)
      .def("to_batches", &ScannerHandle::ToBatches, "row_range"_a.none(), "on_caller_only"_a)
      .def("to_stream", &ScannerHandle::ToStream)
      .def("take", &ScannerHandle::Take, "indices"_a.none())
      .def("count", &ScannerHandle::Count, "row_range"_a.none())
      .def("splits", &ScannerHandle::Splits)
      .def("explain", &ScannerHandle::Explain)
      .def("analyze", &ScannerHandle::Analyze);

  nb::class_<SourceHandle>(module, "Source")
      .def("schema", [](const SourceHandle& self) { return SchemaToPython(self.source->schema); })
      .def("row_count", [](const SourceHandle& self) { return self.source->row_count(); })
      .def("scanner", MakeScanner, "columns"_a.none(), "filter"_a.none(), "row_range"_a.none(),
           "offset"_a, "limit"_a.none(), "batch_size"_a.none(), "schema"_a.none(),
           "split_rows"_a.none(), "use_zones"_a, "use_shortcuts"_a);
}

}  // namespace wimble::python
