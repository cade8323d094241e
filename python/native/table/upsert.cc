// merge_insert.

#include "table/upsert/upsert.h"

#include "native/arrow.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/change/append.h"

namespace wimble::python {
namespace {

using namespace nb::literals;
using table::UpsertCounts;
using table::UpsertOptions;
using OptionalBytes = std::optional<nb::bytes>;

UpsertOptions MakeUpsertOptions(const TableHandle& self, const std::vector<nb::bytes>& keys,
                                table::WhenMatched when_matched, const OptionalBytes& update_if,
                                bool insert_unmatched, bool delete_unmatched,
                                const OptionalBytes& delete_if, bool use_index,
                                const OptionalBytes& version) {
  const auto parse = [](const OptionalBytes& sql) {
    return sql ? ParseSql(ViewOf(*sql)) : nullptr;
  };
  UpsertOptions options{
      .when_matched = when_matched,
      .update_if = parse(update_if),
      .insert_unmatched = insert_unmatched,
      .delete_unmatched = delete_unmatched,
      .delete_if = parse(delete_if),
      .use_index = use_index,
      .format = ChooseDataFormat(std::nullopt, CopyOf(version), self.table->manifest().format)};
  for (const nb::bytes& key : keys) options.keys.push_back(CopyOf(key));
  return options;
}

nb::dict CountsToPython(const UpsertCounts& counts) {
  nb::dict result;
  result["num_inserted_rows"] = counts.inserted;
  result["num_updated_rows"] = counts.updated;
  result["num_deleted_rows"] = counts.deleted;
  return result;
}

// Returns what `action(source, stop, counts)` does, and the counts.
template <class Action>
nb::tuple WithSource(const TableHandle& self, nb::handle schema, nb::handle batches,
                     const Action& action) {
  const std::unique_ptr<BatchReader> reader = BatchesFromPython(schema, batches);
  UpsertCounts counts;
  auto result = Interruptibly([&](const StopToken& stop) {
    return action(Spool(self.table->home().context, *reader, stop), stop, counts);
  });
  return nb::make_tuple(std::move(result), CountsToPython(counts));
}

nb::tuple UpsertFromPython(const TableHandle& self, const UpsertOptions& options, nb::handle schema,
                           nb::handle batches, uint64_t retries, int64_t timeout_nanos) {
  const table::RetryOptions retry{retries, std::chrono::nanoseconds(timeout_nanos)};
  return WithSource(self, schema, batches,
                    [&](const Spool& source, const StopToken& stop, UpsertCounts& counts) {
                      return TableHandle{Upsert(*self.table, source, options, retry, stop, counts)};
                    });
}

nb::tuple PrepareFromPython(const TableHandle& self, const UpsertOptions& options,
                            nb::handle schema, nb::handle batches, bool keep_files) {
  return WithSource(self, schema, batches,
                    [&](const Spool& source, const StopToken& stop, UpsertCounts& counts) {
                      table::Draft draft(*self.table);
                      OperationHandle update{PrepareUpsert(draft, source, options, stop, counts)};
                      if (keep_files) draft.Keep();
                      return update;
                    });
}

}  // namespace

void BindUpsert(nb::module_& module) {
  nb::enum_<table::WhenMatched>(module, "WhenMatched")
      .value("KEEP", table::WhenMatched::kKeep)
      .value("UPDATE", table::WhenMatched::kUpdate)
      .value("DELETE", table::WhenMatched::kDelete)
      .value("FAIL", table::WhenMatched::kFail);
  nb::class_<UpsertOptions>(module, "UpsertOptions")
      .def_static("make", MakeUpsertOptions, "table"_a, "keys"_a, "when_matched"_a,
                  "update_if"_a.none(), "insert_unmatched"_a, "delete_unmatched"_a,
                  "delete_if"_a.none(), "use_index"_a, "version"_a.none());
  module.def("check_upsert", [](const TableHandle& self, const UpsertOptions& options) {
    WithoutGil([&] { CheckUpsert(*self.table, options); });
  });
  module.def("upsert", UpsertFromPython);
  module.def("prepare_upsert", PrepareFromPython);
  module.def("explain_upsert", [](const TableHandle& self, const UpsertOptions& options,
                                  nb::handle schema) {
    const Schema source = SchemaFromPython(schema);
    return TextToPython(WithoutGil([&] { return ExplainUpsert(*self.table, source, options); }));
  });
}

}  // namespace wimble::python
