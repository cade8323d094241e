// Scanners of tables, and their fragments.

#include <nanobind/stl/tuple.h>

#include "native/scans.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/ids/row_ids.h"
#include "table/index/nearest.h"
#include "table/read/table_scanner.h"

namespace wimble::python {
namespace {

using namespace nb::literals;

using TableScannerHandle = ScannerHandle<table::TableScanner>;

// What Python knows as TableOptions: the part of a scan that files do not have.
struct TableOptionsHandle {
  table::TableScanOptions options;
};

TableOptionsHandle MakeTableOptions(const std::optional<std::vector<nb::bytes>>& fragments,
                                    const std::vector<std::tuple<nb::bytes, bool, bool>>& order_by,
                                    bool with_row_id, bool with_row_address,
                                    bool include_deleted_rows, bool use_scalar_index,
                                    bool strict_batch_size, bool fetch_blobs,
                                    const table::Nearest* nearest) {
  table::TableScanOptions options;
  if (fragments) options.fragments = FragmentsFromPython(*fragments);
  for (const auto& [column, ascending, nulls_first] : order_by) {
    options.order_by.push_back({CopyOf(column), ascending, nulls_first});
  }
  options.with_row_id = with_row_id;
  options.with_row_address = with_row_address;
  options.include_deleted_rows = include_deleted_rows;
  options.use_scalar_index = use_scalar_index;
  options.strict_batch_size = strict_batch_size;
  if (nearest != nullptr) options.nearest = std::make_shared<table::Nearest>(*nearest);
  if (fetch_blobs) options.blobs = table::BlobHandling::kPayloads;
  return {std::move(options)};
}

TableScannerHandle ScanTable(const TableHandle& handle, const TableOptionsHandle* own,
                             const std::optional<Columns>& columns,
                             const std::optional<ExpressionHandle>& filter,
                             const std::optional<Bounds>& row_range, uint64_t offset,
                             std::optional<uint64_t> limit, std::optional<uint64_t> batch_size,
                             nb::handle schema, std::optional<uint64_t> split_rows, bool use_zones,
                             bool use_shortcuts) {
  table::TableScanOptions options = own != nullptr ? own->options : table::TableScanOptions();
  static_cast<ScanOptions&>(options) =
      ScanOptionsFromPython(columns, filter, row_range, offset, limit, batch_size, schema);
  options.split_rows = split_rows;
  options.use_zones = use_zones;
  options.use_shortcuts = use_shortcuts;
  table::TableScanner scanner =
      WithoutGil([&] { return table::TableScanner(handle.table, std::move(options)); });
  const uint64_t row_count = scanner.row_count();
  return {std::move(scanner), row_count};
}

nb::object FindFragment(const TableHandle& handle, uint64_t id) {
  const table::FragmentList& fragments = handle.table->fragments();
  const std::optional<size_t> position = fragments.Find(id);
  return position ? nb::object(BytesToPython(AsText(fragments[*position].message))) : nb::none();
}

// kNoAddress for an ID that is not live.
std::vector<uint64_t> AddressesOfIds(const TableHandle& handle, const std::vector<uint64_t>& ids) {
  std::vector<uint64_t> addresses(ids.size());
  WithoutGil([&] { FindAddresses(*handle.table, ids, addresses.data()); });
  return addresses;
}

}  // namespace

void BindReading(nb::module_& module) {
  nb::class_<TableOptionsHandle>(module, "TableOptions")
      .def_static("make", MakeTableOptions, "fragments"_a.none(), "order_by"_a, "with_row_id"_a,
                  "with_row_address"_a, "include_deleted_rows"_a, "use_scalar_index"_a,
                  "strict_batch_size"_a, "fetch_blobs"_a, "nearest"_a.none());

  TableScannerHandle::Bind(module, "TableScanner")
      .def(
          "take_ids",
          [](TableScannerHandle& self, nb::handle ids) {
            return self.TakeWith(ids, UINT64_MAX, std::mem_fn(&table::TableScanner::TakeIds));
          },
          "ids"_a.none());

  module.def("scan_table", ScanTable, "table"_a, "options"_a.none(), "columns"_a.none(),
             "filter"_a.none(), "row_range"_a.none(), "offset"_a, "limit"_a.none(),
             "batch_size"_a.none(), "schema"_a.none(), "split_rows"_a.none(), "use_zones"_a,
             "use_shortcuts"_a);
  module.def("declared_schema", [](const TableHandle& handle) {
    return SchemaToPython(table::DeclaredSchema(*handle.table));
  });
  module.def("fragment_ids", [](const TableHandle& handle) {
    std::vector<uint64_t> ids;
    for (const table::FragmentSummary& fragment : handle.table->fragments())
      ids.push_back(fragment.id);
    return ids;
  });
  module.def("find_fragment", FindFragment);
  module.def("addresses_of_ids", AddressesOfIds);
}

}  // namespace wimble::python
