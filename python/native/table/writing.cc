// Writing rows to tables, deleting them and updating them.

#include <nanobind/stl/tuple.h>

#include "native/arrow.h"
#include "native/scans.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/change/append.h"
#include "table/change/rows.h"
#include "table/history.h"

namespace wimble::python {
namespace {

using namespace nb::literals;
using OptionalBytes = std::optional<nb::bytes>;
// A base's ID, name, whether it is a table's root, and its URI.
using NewBase = std::tuple<uint32_t, OptionalBytes, bool, nb::bytes>;

TableHandle PrepareTable(const LineHandle& line, bool stable_row_ids, bool descending_names) {
  const GilRelease release;
  return {table::OpenOrPrepare(line.line,
                               {.stable_row_ids = stable_row_ids,
                                .naming = descending_names ? table::ManifestNaming::kDescending
                                                           : table::ManifestNaming::kAscending})};
}

std::function<void(const table::FragmentEntry&)> FragmentHook(nb::handle hook) {
  if (hook.is_none()) return nullptr;
  return [callback = SharedObject(hook)](const table::FragmentEntry& fragment) {
    WithGil([&] { callback.get()(BytesToPython(fragment.Serialize())); });
  };
}

table::WriteRequest MakeWriteRequest(const TableHandle& target, uint8_t mode,
                                     const OptionalBytes& format, const OptionalBytes& version,
                                     uint64_t max_rows, uint64_t max_bytes) {
  return {static_cast<table::WriteMode>(mode),
          table::ChooseDataFormat(CopyOf(format), CopyOf(version), target.table->manifest().format),
          {max_rows, max_bytes}};
}

void SetNewBases(table::WriteRequest& self, const std::vector<NewBase>& bases) {
  for (const auto& [id, name, is_root, uri] : bases) {
    self.bases.push_back({id, CopyOf(name), is_root, CopyOf(uri)});
  }
}

TableHandle WriteTableRows(const TableHandle& target, nb::handle schema,
                           const nb::iterator& batches, const table::WriteRequest& request,
                           const BytePairs& properties) {
  const std::unique_ptr<BatchReader> rows = BatchesFromPython(schema, batches);
  const table::CommitOptions commit{MapFromPython(properties)};
  return {Interruptibly([&](const StopToken& stop) {
    return table::WriteRows(*target.table, *rows, request, commit, stop);
  })};
}

// The fragments, and the fields if they are to replace the table's.
nb::tuple StageTableRows(const TableHandle& target, nb::handle schema, const nb::iterator& batches,
                         const table::WriteRequest& request) {
  const std::unique_ptr<BatchReader> rows = BatchesFromPython(schema, batches);
  const table::Operation staged = Interruptibly([&](const StopToken& stop) {
    table::Draft draft(*target.table);
    table::Operation operation = table::StageRows(draft, *rows, request, stop);
    draft.Keep();
    return operation;
  });
  if (const auto* overwrite = std::get_if<table::op::Overwrite>(&staged)) {
    return nb::make_tuple(FragmentsToPython(overwrite->fragments), FieldsHandle{overwrite->fields});
  }
  return nb::make_tuple(FragmentsToPython(std::get<table::op::Append>(staged).fragments),
                        nb::none());
}

std::pair<TableHandle, uint64_t> DeleteTableRows(const TableHandle& target,
                                                 const ExpressionHandle& filter,
                                                 const nb::bytes& description, uint64_t retries,
                                                 int64_t timeout_nanos) {
  const table::ChangedRows changed = Interruptibly([&, text = CopyOf(description)](auto& stop) {
    return table::DeleteRows(*target.table, filter.expression, text,
                             {retries, std::chrono::nanoseconds(timeout_nanos)}, stop);
  });
  return {{changed.table}, changed.row_count};
}

std::pair<TableHandle, uint64_t> UpdateTableRows(
    const TableHandle& target, const std::vector<std::pair<nb::bytes, ExpressionHandle>>& values,
    const std::optional<ExpressionHandle>& filter, const OptionalBytes& version, uint64_t retries,
    int64_t timeout_nanos) {
  table::UpdateRequest request{.filter = filter ? filter->expression : nullptr,
                               .retry = {retries, std::chrono::nanoseconds(timeout_nanos)}};
  for (const auto& [name, value] : values)
    request.values.push_back({CopyOf(name), value.expression});
  if (version) {
    request.format = table::ChooseDataFormat({}, CopyOf(version), target.table->manifest().format);
  }
  const table::ChangedRows changed = Interruptibly(
      [&](const StopToken& stop) { return table::UpdateRows(*target.table, request, stop); });
  return {{changed.table}, changed.row_count};
}

TableHandle TruncateTable(const TableHandle& target) {
  return {Interruptibly([&](auto& stop) { return table::DeleteAllRows(*target.table, stop); })};
}

// By the filter if there is one, and otherwise by the offsets.
OptionalBytes DeleteFragmentRows(const TableHandle& target, const nb::bytes& message,
                                 const std::optional<ExpressionHandle>& filter,
                                 const std::vector<uint32_t>& offsets) {
  const table::FragmentEntry fragment = FragmentFromPython(message);
  const std::optional<table::FragmentEntry> left = Interruptibly([&](const StopToken& stop) {
    Roaring rows;
    for (const uint32_t offset : offsets) rows.Add(offset);
    table::Draft draft(*target.table);
    auto staged = filter ? table::DeleteFromFragment(draft, fragment, filter->expression, stop)
                         : table::DeleteFromFragment(draft, fragment, rows);
    draft.Keep();
    return staged;
  });
  return left ? OptionalBytes(BytesToPython(left->Serialize())) : std::nullopt;
}

}  // namespace

void BindWriting(nb::module_& module) {
  using table::WriteRequest;
  nb::class_<WriteRequest>(module, "WriteRequest")
      .def_static("make", MakeWriteRequest, "table"_a, "mode"_a, "format"_a.none(),
                  "version"_a.none(), "max_rows"_a, "max_bytes"_a)
      .def("set_config",
           [](WriteRequest& self, const BytePairs& config) { self.config = MapFromPython(config); })
      .def("set_bases", SetNewBases)
      .def(
          "set_blobs",
          [](WriteRequest& self, uint8_t external, std::optional<uint64_t> pack_bytes) {
            self.fragments.blobs = {static_cast<table::ExternalBlobs>(external), pack_bytes};
          },
          "external"_a, "pack_bytes"_a.none())
      .def("set_hooks", [](WriteRequest& self, nb::handle begin, nb::handle complete) {
        self.fragments.on_begin = FragmentHook(begin);
        self.fragments.on_complete = FragmentHook(complete);
      });
  module.def("prepare_table", PrepareTable);
  module.def("write_rows", WriteTableRows);
  module.def("stage_rows", StageTableRows);
  module.def("delete_rows", DeleteTableRows);
  module.def("update_rows", UpdateTableRows, "table"_a, "values"_a, "filter"_a.none(),
             "version"_a.none(), "retries"_a, "timeout_nanos"_a);
  module.def("truncate_table", TruncateTable);
  module.def("delete_from_fragment", DeleteFragmentRows, "table"_a, "fragment"_a, "filter"_a.none(),
             "offsets"_a);
}

}  // namespace wimble::python
