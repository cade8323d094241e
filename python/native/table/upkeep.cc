// Compaction, cleanup, deltas and statistics. Compaction tasks cross as their encoded messages.

#include "native/scans.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/change/append.h"
#include "table/history.h"
#include "table/settings.h"
#include "table/upkeep/cleanup.h"
#include "table/upkeep/compaction.h"
#include "table/upkeep/delta.h"
#include "table/upkeep/drop.h"
#include "table/upkeep/statistics.h"

namespace wimble::python {
namespace {

using namespace nb::literals;
using table::CompactionMetrics;
using table::CompactionOptions;
using table::CompactionTask;
using OptionalCount = std::optional<uint64_t>;

std::function<void(uint64_t, uint64_t)> ShareProgress(nb::handle progress) {
  if (progress.is_none()) return {};
  return [callback = SharedObject(progress)](uint64_t done, uint64_t total) {
    WithGil([&] { callback.get()(done, total); });
  };
}

CompactionTask TaskFromPython(const nb::bytes& message) {
  return CompactionTask::Parse(Buffer::Own(CopyOf(message)));
}

nb::tuple MetricsToPython(const CompactionMetrics& metrics) {
  return nb::make_tuple(metrics.fragments_removed, metrics.fragments_added, metrics.files_removed,
                        metrics.files_added);
}

nb::list PlanTasks(const TableHandle& self, const CompactionOptions& options) {
  nb::list tasks;
  for (const auto& task : WithoutGil([&] { return PlanCompaction(*self.table, options); })) {
    tasks.append(BytesToPython(task.Serialize()));
  }
  return tasks;
}

nb::tuple DescribeTask(const nb::bytes& message) {
  const CompactionTask task = TaskFromPython(message);
  return nb::make_tuple(task.read_version, FragmentsToPython(task.fragments),
                        FragmentsToPython(task.written),
                        MetricsToPython(CompactionMetrics::Of({&task, 1})));
}

nb::bytes ExecuteTask(const TableHandle& self, const nb::bytes& message) {
  CompactionTask task = TaskFromPython(message);
  Interruptibly([&](const StopToken& stop) {
    table::Draft draft(task.read_version == self.table->version()
                           ? *self.table
                           : *OpenVersion(self.table->line(), task.read_version));
    ExecuteCompaction(draft, task, stop);
    draft.Keep();
  });
  return BytesToPython(task.Serialize());
}

nb::tuple CommitTasks(const TableHandle& self, const std::vector<nb::bytes>& messages) {
  std::vector<CompactionTask> tasks;
  for (const nb::bytes& message : messages) tasks.push_back(TaskFromPython(message));
  TableHandle made{Interruptibly(
      [&](const StopToken& stop) { return CommitCompaction(*self.table, tasks, stop); })};
  return nb::make_tuple(std::move(made), MetricsToPython(CompactionMetrics::Of(tasks)));
}

nb::tuple CompactTable(const TableHandle& self, const CompactionOptions& options,
                       nb::handle progress) {
  const auto report = ShareProgress(progress);
  CompactionMetrics metrics;
  TableHandle made{Interruptibly(
      [&](const StopToken& stop) { return Compact(*self.table, options, stop, metrics, report); })};
  return nb::make_tuple(std::move(made), MetricsToPython(metrics));
}

void BindCompaction(nb::module_& module) {
  using Options = CompactionOptions;
  nb::class_<Options>(module, "CompactionOptions")
      .def(nb::init<>())
      .def_rw("target_rows_per_fragment", &Options::target_rows_per_fragment)
      .def_rw("min_bytes_per_file", &Options::min_bytes_per_file)
      .def_rw("max_bytes_per_file", &Options::max_bytes_per_file)
      .def_rw("materialize_deletions", &Options::materialize_deletions)
      .def_rw("materialize_deletions_threshold", &Options::materialize_deletions_threshold)
      .def_rw("max_source_fragments", &Options::max_source_fragments)
      .def_rw("max_source_rows", &Options::max_source_rows)
      .def_rw("max_source_bytes", &Options::max_source_bytes)
      .def_rw("always_one_task", &Options::always_one_task)
      .def_rw("excluded_fragments", &Options::excluded_fragments)
      .def_rw("keep_row_order", &Options::keep_row_order)
      .def("set_version", [](Options& self, const TableHandle& of, const nb::bytes& version) {
        self.format = ChooseDataFormat(std::nullopt, CopyOf(version), of.table->manifest().format);
      });
  module.def("plan_compaction", PlanTasks);
  module.def("describe_compaction", DescribeTask);
  module.def("execute_compaction", ExecuteTask);
  module.def("commit_compaction", CommitTasks);
  module.def("compact", CompactTable, "table"_a, "options"_a, "progress"_a.none());
}

nb::tuple CleanUpLine(const LineHandle& self, std::optional<int64_t> older_than_micros,
                      OptionalCount retain_versions, std::optional<std::vector<uint64_t>> versions,
                      bool delete_unverified, bool fail_if_tagged, bool dry_run,
                      OptionalCount deletes_per_second, nb::handle progress) {
  table::CleanupOptions options{.retain_versions = retain_versions,
                                .versions = std::move(versions),
                                .delete_unverified = delete_unverified,
                                .fail_if_tagged = fail_if_tagged,
                                .dry_run = dry_run,
                                .deletes_per_second = deletes_per_second,
                                .progress = ShareProgress(progress)};
  if (older_than_micros) options.older_than.emplace(*older_than_micros);
  const table::CleanupReport report =
      Interruptibly([&](const StopToken& stop) { return CleanUp(self.line, options, stop); });
  nb::list files;
  for (const table::RemovedFile& file : report.files) {
    files.append(nb::make_tuple(TextToPython(file.path), TextToPython(FileKindName(file.kind)),
                                file.unverified, file.size_bytes));
  }
  nb::list branches;
  for (const auto& [name, version] : report.branches) {
    branches.append(nb::make_tuple(TextToPython(name), version));
  }
  return nb::make_tuple(report.newest_version, files, report.failed_deletes, branches);
}

template <auto kRead>
nb::tuple ReadDelta(const table::Delta& self) {
  const auto stop = std::make_shared<const StopToken>(MakeSignalPoll());
  std::unique_ptr<BatchReader> reader = WithoutGil([&] { return (self.*kRead)(stop); });
  const BatchConverter converter(reader->schema());
  return nb::make_tuple(converter.schema(), BatchIterator(std::move(reader), converter));
}

void BindDelta(nb::module_& module) {
  using table::Delta;
  nb::class_<Delta>(module, "Delta")
      .def_static("make", [](const LineHandle& self, uint64_t begin,
                             uint64_t end) { return Delta(self.line, begin, end); })
      .def("inserted_rows", ReadDelta<&Delta::InsertedRows>)
      .def("updated_rows", ReadDelta<&Delta::UpdatedRows>)
      .def("deleted_row_ids", ReadDelta<&Delta::DeletedRowIds>)
      .def("count", [](const Delta& self) {
        const auto stop = std::make_shared<const StopToken>(MakeSignalPoll());
        const Delta::Counts counts = WithoutGil([&] { return self.Count(stop); });
        return nb::make_tuple(counts.inserted, counts.updated, counts.deleted);
      });
}

nb::list FragmentSizes(const TableHandle& self) {
  nb::list sizes;
  for (const table::FragmentStatistics& each :
       Interruptibly([&](const StopToken& stop) { return MeasureFragments(*self.table, stop); })) {
    sizes.append(nb::make_tuple(each.id, each.physical_rows, each.deleted_rows, each.data_files,
                                each.data_bytes));
  }
  return sizes;
}

nb::list FieldSizes(const TableHandle& self) {
  nb::list sizes;
  for (const table::FieldStatistics& each :
       Interruptibly([&](const StopToken& stop) { return MeasureFields(*self.table, stop); })) {
    sizes.append(nb::make_tuple(each.id, each.column, each.size_bytes));
  }
  return sizes;
}

}  // namespace

void BindUpkeep(nb::module_& module) {
  BindCompaction(module);
  BindDelta(module);
  module.def("clean_up", CleanUpLine, "line"_a, "older_than_micros"_a.none(),
             "retain_versions"_a.none(), "versions"_a.none(), "delete_unverified"_a,
             "fail_if_tagged"_a, "dry_run"_a, "deletes_per_second"_a.none(), "progress"_a.none());
  module.def("drop_table", [](const LineHandle& self) {
    Interruptibly([&](const StopToken& stop) { DropTable(self.line.home, stop); });
  });
  module.def("parse_duration", [](const nb::bytes& text) -> std::optional<int64_t> {
    const auto duration = table::ParseDuration(ViewOf(text));
    return duration ? std::optional(duration->count()) : std::nullopt;
  });
  module.def("measure_fragments", FragmentSizes);
  module.def("measure_fields", FieldSizes);
}

}  // namespace wimble::python
