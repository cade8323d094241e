// Expressions, sources, scanners and their streams.

#include "native/scans.h"

#include <algorithm>

#include "array/builder.h"
#include "array/convert.h"

namespace wimble::python {
namespace {

using namespace nb::literals;

std::optional<RowRange> ToRange(const std::optional<Bounds>& bounds) {
  if (!bounds) return std::nullopt;
  return RowRange{bounds->first, bounds->second};
}

bool HasCategories(const Type& type) {
  return type.categories ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return HasCategories(*child.type); });
}

ScannerHandle<Scanner> MakeScanner(
    const SourceHandle& source, const std::optional<Columns>& columns,
    const std::optional<ExpressionHandle>& filter, const std::optional<Bounds>& row_range,
    uint64_t offset, std::optional<uint64_t> limit, std::optional<uint64_t> batch_size,
    nb::handle schema, std::optional<uint64_t> split_rows, bool use_zones, bool use_shortcuts) {
  ScanOptions options =
      ScanOptionsFromPython(columns, filter, row_range, offset, limit, batch_size, schema);
  options.split_rows = split_rows;
  options.use_zones = use_zones;
  options.use_shortcuts = use_shortcuts;
  return {
      WithoutGil([&] { return Scanner(Context::Default(), source.source, std::move(options)); }),
      source.source->row_count()};
}

}  // namespace

ScanOptions ScanOptionsFromPython(const std::optional<Columns>& columns,
                                  const std::optional<ExpressionHandle>& filter,
                                  const std::optional<Bounds>& row_range, uint64_t offset,
                                  std::optional<uint64_t> limit, std::optional<uint64_t> batch_size,
                                  nb::handle schema) {
  ScanOptions options{.filter = Unwrap(filter),
                      .row_range = ToRange(row_range),
                      .offset = offset,
                      .limit = limit,
                      .batch_size = batch_size};
  if (columns) {
    std::vector<OutputColumn>& outputs = options.columns.emplace();
    for (const auto& [name, value] : *columns) outputs.push_back({CopyOf(name), Unwrap(value)});
  }
  if (!schema.is_none()) options.schema = SchemaFromPython(schema);
  return options;
}

RunOptions Interruptible(const std::optional<Bounds>& row_range, bool on_caller_only) {
  return {.row_range = ToRange(row_range),
          .stop = std::make_shared<StopToken>(MakeSignalPoll()),
          .on_caller_only = on_caller_only};
}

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

std::vector<Array> WithCategories(std::vector<Array> batches, const TypePtr& type) {
  if (batches.empty() && HasCategories(*type)) {
    Memory& memory = Context::Default()->memory();
    LeaveBudget(batches.emplace_back(Convert(MakeNulls(PlainType(type), 0, memory), type, memory)));
  }
  return batches;
}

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

  ScannerHandle<Scanner>::Bind(module, "Scanner");

  nb::class_<SourceHandle>(module, "Source")
      .def("schema", [](const SourceHandle& self) { return SchemaToPython(self.source->schema); })
      .def("row_count", [](const SourceHandle& self) { return self.source->row_count(); })
      .def("scanner", MakeScanner, "columns"_a.none(), "filter"_a.none(), "row_range"_a.none(),
           "offset"_a, "limit"_a.none(), "batch_size"_a.none(), "schema"_a.none(),
           "split_rows"_a.none(), "use_zones"_a, "use_shortcuts"_a);
}

}  // namespace wimble::python
