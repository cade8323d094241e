// Opening tables, their history, and their tags and branches.

#include "io/checksums.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/commit/clone.h"
#include "table/deletions.h"
#include "table/history.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"

namespace wimble::python {
namespace {

using namespace nb::literals;
using table::Line;

LineHandle MakeLine(const nb::bytes& uri, const BytePairs& storage_options, bool durable,
                    bool verify) {
  const StorageOptions options = MapFromPython(storage_options);
  const GilRelease release;
  // A local table keeps the options for its bases and its blobs, which may lie in an object store.
  const std::string_view text = ViewOf(uri);
  const bool is_remote =
      text.find("://") != std::string_view::npos && !text.starts_with("memory://");
  Location root = Locate(text, is_remote ? options : StorageOptions());
  return {{std::make_shared<table::Home>(Context::Default(), std::move(root), options, durable,
                                         verify)}};
}

// The same line, whose commits sync or do not.
LineHandle WithDurability(const LineHandle& self, bool durable) {
  auto home = std::make_shared<table::Home>(*self.line.home);
  home->durable = durable;
  return {{std::move(home), self.line.branch}};
}

TableHandle OpenTable(const LineHandle& self, std::optional<uint64_t> version) {
  const GilRelease release;
  return {version ? table::OpenVersion(self.line, *version) : table::OpenLatest(self.line)};
}

TableHandle OpenAt(const LineHandle& self, int64_t nanos) {
  return {Interruptibly([&](const StopToken& stop) { return OpenAsOf(self.line, nanos, stop); })};
}

TableHandle OpenTag(const LineHandle& self, const nb::bytes& name) {
  const GilRelease release;
  const table::Tag tag = table::ReadTag(*self.line.home, ViewOf(name));
  return {table::OpenVersion(table::LineOf(self.line.home, tag.branch), tag.version)};
}

std::vector<uint64_t> VersionNumbers(const LineHandle& self) {
  const GilRelease release;
  std::vector<uint64_t> numbers;
  for (const table::VersionName& name : ListVersions(self.line)) numbers.push_back(name.version);
  return numbers;
}

std::optional<uint64_t> LatestNumber(const LineHandle& self) {
  const GilRelease release;
  const std::optional<table::VersionName> name = FindLatest(self.line);
  return name ? std::optional(name->version) : std::nullopt;
}

nb::list Summaries(const LineHandle& self, const std::vector<uint64_t>& versions) {
  nb::list summaries;
  for (const table::VersionSummary& each : Interruptibly(
           [&](const StopToken& stop) { return SummarizeVersions(self.line, versions, stop); })) {
    summaries.append(nb::make_tuple(each.version, each.timestamp_nanos, each.manifest_size,
                                    each.fragments, each.rows, each.deleted_rows, each.data_files,
                                    each.data_bytes, each.deletion_files));
  }
  return summaries;
}

nb::tuple TagToPython(const table::Tag& tag) {
  return nb::make_tuple(OptionalTextToPython(tag.branch), tag.version,
                        OptionalTextToPython(tag.created_at), OptionalTextToPython(tag.updated_at),
                        tag.manifest_size, MapToPython(tag.metadata));
}

nb::dict AllTags(const LineHandle& self) {
  nb::dict tags;
  for (const auto& [name, tag] : WithoutGil([&] { return ListTags(*self.line.home); })) {
    tags[TextToPython(name)] = TagToPython(tag);
  }
  return tags;
}

nb::dict AllBranches(const LineHandle& self) {
  nb::dict branches;
  for (const auto& [name, branch] : WithoutGil([&] { return ListBranches(*self.line.home); })) {
    nb::list identifier;
    for (const auto& [version, uuid] : branch.identifier) {
      identifier.append(nb::make_tuple(version, TextToPython(uuid)));
    }
    branches[TextToPython(name)] =
        nb::make_tuple(OptionalTextToPython(branch.parent), identifier, branch.parent_version,
                       branch.created_seconds, branch.manifest_size, MapToPython(branch.metadata));
  }
  return branches;
}

template <auto kSet>
void SetMetadataOfRef(const LineHandle& self, const nb::bytes& name, const BytePairs& metadata) {
  const table::StringMap map = MapFromPython(metadata);
  WithoutGil([&] { kSet(*self.line.home, ViewOf(name), map); });
}

void BindLine(nb::module_& module) {
  using Self = const LineHandle&;
  using Name = const nb::bytes&;
  nb::class_<LineHandle>(module, "Line")
      .def_static("make", MakeLine)
      .def("with_durability", WithDurability)
      .def(
          "on_branch",
          [](Self self, const std::optional<nb::bytes>& branch) {
            return LineHandle{table::LineOf(self.line.home, CopyOf(branch))};
          },
          "branch"_a.none())
      .def("uri", [](Self self) { return BytesToPython(self.line.folder().uri()); })
      .def("root_uri", [](Self self) { return BytesToPython(self.line.home->root.uri()); })
      .def("branch", [](Self self) { return OptionalTextToPython(self.line.branch); })
      .def("is_durable", [](Self self) { return self.line.home->durable; })
      .def("verifies", [](Self self) { return self.line.home->verify; })
      .def("open", OpenTable, "version"_a.none())
      .def("open_as_of", OpenAt)
      .def("open_tag", OpenTag)
      .def("versions", VersionNumbers)
      .def("latest_version", LatestNumber)
      .def("summarize", Summaries)
      .def("tags", AllTags)
      .def("tag",
           [](Self self, Name name) {
             return TagToPython(WithoutGil([&] { return ReadTag(*self.line.home, ViewOf(name)); }));
           })
      .def("set_tag_metadata", SetMetadataOfRef<table::SetTagMetadata>)
      .def("delete_tag",
           [](Self self, Name name) {
             WithoutGil([&] { DeleteTag(*self.line.home, ViewOf(name)); });
           })
      .def("branches", AllBranches)
      .def("set_branch_metadata", SetMetadataOfRef<table::SetBranchMetadata>)
      .def("delete_branch", [](Self self, Name name) {
        Interruptibly(
            [&](const StopToken& stop) { DeleteBranch(self.line.home, ViewOf(name), stop); });
      });
}

nb::list BasesOf(const TableHandle& self) {
  nb::list bases;
  for (const table::BasePath& base : self.table->manifest().bases) {
    bases.append(nb::make_tuple(TextToPython(base.uri), OptionalTextToPython(base.name),
                                base.is_table_root, base.id));
  }
  return bases;
}

void BindTable(nb::module_& module) {
  using Self = const TableHandle&;
  using Name = const nb::bytes&;
  nb::class_<TableHandle>(module, "Table")
      .def("line", [](Self self) { return LineHandle{self.table->line()}; })
      .def("version", [](Self self) { return self.table->version(); })
      .def("fingerprint", [](Self self) { return Hash(self.table->manifest().file.bytes()); })
      .def("refresh",
           [](Self self) { return TableHandle{WithoutGil([&] { return Refresh(*self.table); })}; })
      .def("count_rows",
           [](Self self) { return WithoutGil([&] { return CountLiveRows(*self.table); }); })
      .def("fields", [](Self self) { return FieldsHandle{self.table->fields()}; })
      .def("max_field_id", [](Self self) { return self.table->manifest().NextFieldId() - 1; })
      .def("data_version",
           [](Self self) { return TextToPython(self.table->manifest().format.version); })
      .def("has_stable_row_ids",
           [](Self self) { return self.table->manifest().has_stable_row_ids(); })
      .def("config", [](Self self) { return MapToPython(self.table->manifest().config); })
      .def("metadata", [](Self self) { return MapToPython(self.table->manifest().metadata); })
      .def("bases", BasesOf)
      .def("create_tag",
           [](Self self, Name name) { WithoutGil([&] { CreateTag(ViewOf(name), *self.table); }); })
      .def("move_tag",
           [](Self self, Name name) { WithoutGil([&] { MoveTag(ViewOf(name), *self.table); }); })
      .def("create_branch",
           [](Self self, Name name) {
             const GilRelease release;
             return TableHandle{CreateBranch(ViewOf(name), *self.table)};
           })
      .def("clone", [](Self self, const LineHandle& target, bool deep) {
        return TableHandle{Interruptibly([&](const StopToken& stop) {
          return deep ? CloneDeep(*self.table, target.line, stop)
                      : CloneShallow(*self.table, target.line);
        })};
      });
}

}  // namespace

void BindVersions(nb::module_& module) {
  BindLine(module);
  BindTable(module);
}

}  // namespace wimble::python
