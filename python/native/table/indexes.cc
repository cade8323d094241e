// Scalar indexes, and queries for nearest neighbours.

#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/index/describe.h"
#include "table/index/maintenance.h"
#include "table/index/nearest.h"

namespace wimble::python {
namespace {

using namespace nb::literals;

TableHandle CreateScalarIndex(const TableHandle& self, const nb::bytes& column,
                              const nb::bytes& kind, const std::optional<nb::bytes>& name,
                              bool replace, bool train, const std::optional<nb::bytes>& uuid,
                              const std::vector<std::pair<nb::bytes, uint64_t>>& parameters) {
  table::IndexOptions options{CopyOf(column), CopyOf(kind), CopyOf(name), replace, train};
  if (uuid) options.uuid = Uuid::Parse(ViewOf(*uuid));
  for (const auto& [key, value] : parameters) options.parameters[CopyOf(key)] = value;
  return {Interruptibly(
      [&](const StopToken& stop) { return CreateIndex(*self.table, options, stop); })};
}

TableHandle DropNamedIndex(const TableHandle& self, const nb::bytes& name) {
  return {Interruptibly(
      [&](const StopToken& stop) { return DropIndex(*self.table, ViewOf(name), stop); })};
}

TableHandle OptimizeAllIndexes(const TableHandle& self,
                               const std::optional<std::vector<nb::bytes>>& names,
                               std::optional<uint64_t> segments_to_merge,
                               std::optional<uint64_t> max_rows_per_segment) {
  table::OptimizeIndexOptions options{{}, segments_to_merge, max_rows_per_segment};
  if (names) {
    options.names.emplace();
    for (const nb::bytes& name : *names) options.names->push_back(CopyOf(name));
  }
  return {Interruptibly(
      [&](const StopToken& stop) { return OptimizeIndexes(*self.table, options, stop); })};
}

nb::object SegmentToPython(const table::IndexDescription::Segment& segment) {
  const table::IndexEntry& entry = *segment.entry;
  std::optional<uint64_t> size_bytes;
  for (const table::IndexFile& file : entry.files)
    size_bytes = size_bytes.value_or(0) + file.size_bytes;
  return nb::make_tuple(TextToPython(entry.uuid.ToString()), entry.table_version, segment.fragments,
                        entry.index_version.value_or(0), entry.created_millis, size_bytes,
                        entry.base, entry.covering_fields, segment.row_count);
}

nb::list DescribeAllIndexes(const TableHandle& self) {
  nb::list all;
  for (const auto& described : WithoutGil([&] { return DescribeIndexes(*self.table); })) {
    nb::list columns;
    for (const std::string& column : described.columns) columns.append(TextToPython(column));
    nb::list segments;
    for (const auto& segment : described.segments) segments.append(SegmentToPython(segment));
    const table::IndexEntry& first = *described.segments[0].entry;
    all.append(nb::make_tuple(TextToPython(described.name), TextToPython(described.kind),
                              TextToPython(first.type_url), first.fields, columns, segments));
  }
  return all;
}

nb::list IndexStatistics(const TableHandle& self, const nb::bytes& name) {
  nb::list all;
  for (const table::IndexEntry& entry : self.table->manifest().indexes) {
    if (entry.name != ViewOf(name)) continue;
    const nb::dict figures;
    for (const auto& [key, value] :
         WithoutGil([&] { return SegmentStatistics(*self.table, entry); })) {
      const auto* text = std::get_if<std::string>(&value);
      figures[key.c_str()] = text ? TextToPython(*text) : nb::int_(std::get<uint64_t>(value));
    }
    all.append(figures);
  }
  return all;
}

table::Nearest MakeNearest(const nb::bytes& column, const nb::bytes& doubles, size_t dimension,
                           uint64_t k, const nb::bytes& metric, std::optional<float> least,
                           std::optional<float> end, bool prefilter, bool with_query_index,
                           bool with_distance) {
  std::vector<double> values(doubles.size() / sizeof(double));
  CopyBytes(values.data(), doubles.c_str(), values.size() * sizeof(double));
  return {CopyOf(column),
          {std::move(values), dimension, k, index::ParseMetric(ViewOf(metric)), least, end},
          prefilter,
          with_query_index,
          with_distance};
}

}  // namespace

void BindIndexes(nb::module_& module) {
  module.def("create_index", CreateScalarIndex, "table"_a, "column"_a, "kind"_a, "name"_a.none(),
             "replace"_a, "train"_a, "uuid"_a.none(), "parameters"_a);
  module.def("drop_index", DropNamedIndex);
  module.def("optimize_indexes", OptimizeAllIndexes, "table"_a, "names"_a.none(),
             "segments_to_merge"_a.none(), "max_rows_per_segment"_a.none());
  module.def("describe_indexes", DescribeAllIndexes);
  module.def("index_statistics", IndexStatistics);
  nb::class_<table::Nearest>(module, "Nearest")
      .def_static("make", MakeNearest, "column"_a, "doubles"_a, "dimension"_a, "k"_a, "metric"_a,
                  "least"_a.none(), "end"_a.none(), "prefilter"_a, "with_query_index"_a,
                  "with_distance"_a);
}

}  // namespace wimble::python
