// Adding, altering and dropping a table's columns, and the same for one fragment.

#include <nanobind/stl/tuple.h>

#include "native/arrow.h"
#include "native/scans.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/change/alter_columns.h"
#include "table/change/join_columns.h"

namespace wimble::python {
namespace {

// What Python knows as ColumnValues: new values for the live rows of some fragments. Used once.
struct ColumnValues {
  std::function<table::BatchReaderPtr(const table::Table&, const table::FragmentEntries&,
                                      const StopToken&)>
      open;
};

ColumnValues ValuesOfExpressions(const std::vector<std::pair<nb::bytes, ExpressionHandle>>& named) {
  std::vector<OutputColumn> columns;
  for (const auto& [name, value] : named) columns.push_back({CopyOf(name), value.expression});
  return {[columns](const auto& table, const auto& fragments, const StopToken& stop) {
    return table::ComputeColumns(table, fragments, columns, stop);
  }};
}

ColumnValues ValuesOfBatches(nb::handle schema, const nb::iterator& batches) {
  const auto rows = std::make_shared<table::BatchReaderPtr>(BatchesFromPython(schema, batches));
  return {[rows](const auto& /*table*/, const auto& /*fragments*/, const StopToken& /*stop*/) {
    if (!*rows) throw InvalidArgumentError("the values have been read already");
    return std::move(*rows);
  }};
}

ColumnValues ValuesOfJoin(nb::handle schema, const nb::iterator& batches, const nb::bytes& left,
                          const nb::bytes& right) {
  const std::shared_ptr<BatchReader> rows = BatchesFromPython(schema, batches);
  const table::JoinKeys keys{CopyOf(left), CopyOf(right)};
  return {[rows, keys](const auto& table, const auto& fragments, const StopToken& stop) {
    return table::JoinColumns(table, fragments, *rows, keys, stop);
  }};
}

TableHandle AddTableColumns(const TableHandle& target, const ColumnValues& values) {
  const table::Table& table = *target.table;
  return {Interruptibly([&](const StopToken& stop) {
    return table::AddColumns(table, *values.open(table, table.fragments().Entries(), stop), stop);
  })};
}

nb::tuple AddFragmentColumns(const TableHandle& target, const nb::bytes& fragment,
                             const ColumnValues& values) {
  const table::FragmentEntries fragments{FragmentFromPython(fragment)};
  const table::op::Merge merge = Interruptibly([&](const StopToken& stop) {
    table::Draft draft(*target.table);
    table::op::Merge staged =
        table::StageColumns(draft, fragments, *values.open(*target.table, fragments, stop), stop);
    draft.Keep();
    return staged;
  });
  return nb::make_tuple(BytesToPython(merge.fragments[0].Serialize()), FieldsHandle{merge.fields});
}

nb::tuple UpdateFragmentColumns(const TableHandle& target, const nb::bytes& message,
                                nb::handle schema, const nb::iterator& batches,
                                const nb::bytes& left, const nb::bytes& right) {
  const table::FragmentEntry fragment = FragmentFromPython(message);
  const table::BatchReaderPtr rows = BatchesFromPython(schema, batches);
  const table::JoinKeys keys{CopyOf(left), CopyOf(right)};
  const table::UpdatedColumns updated = Interruptibly([&](const StopToken& stop) {
    table::Draft draft(*target.table);
    table::UpdatedColumns staged = table::StageColumnUpdate(draft, fragment, *rows, keys, stop);
    draft.Keep();
    return staged;
  });
  return nb::make_tuple(BytesToPython(updated.fragment.Serialize()), updated.fields,
                        BytesToPython(updated.rows.Serialize()));
}

TableHandle AddNullTableColumns(const TableHandle& target, nb::handle schema) {
  return {Interruptibly([&, columns = SchemaFromPython(schema)](const StopToken& stop) {
    return table::AddNullColumns(*target.table, columns, stop);
  })};
}

// A path, a name, nullability, and a field of the new type or None.
using AlterationParts =
    std::tuple<nb::bytes, std::optional<nb::bytes>, std::optional<bool>, std::optional<nb::object>>;

TableHandle AlterTableColumns(const TableHandle& target,
                              const std::vector<AlterationParts>& parts) {
  std::vector<table::Alteration> alterations;
  for (const auto& [path, name, nullable, type] : parts) {
    alterations.push_back({CopyOf(path), CopyOf(name), nullable});
    if (type) alterations.back().type = SchemaFromPython(*type);
  }
  return {Interruptibly([&](const StopToken& stop) {
    return table::AlterColumns(*target.table, alterations, stop);
  })};
}

TableHandle DropTableColumns(const TableHandle& target, const std::vector<nb::bytes>& names) {
  std::vector<std::string> paths;
  for (const nb::bytes& name : names) paths.push_back(CopyOf(name));
  return {Interruptibly(
      [&](const StopToken& stop) { return table::DropColumns(*target.table, paths, stop); })};
}

}  // namespace

void BindColumns(nb::module_& module) {
  nb::class_<ColumnValues>(module, "ColumnValues")
      .def_static("of_expressions", ValuesOfExpressions)
      .def_static("of_batches", ValuesOfBatches)
      .def_static("of_join", ValuesOfJoin);
  module.def("add_columns", AddTableColumns);
  module.def("add_null_columns", AddNullTableColumns);
  module.def("alter_columns", AlterTableColumns);
  module.def("drop_columns", DropTableColumns);
  module.def("add_fragment_columns", AddFragmentColumns);
  module.def("update_fragment_columns", UpdateFragmentColumns);
}

}  // namespace wimble::python
