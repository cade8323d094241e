// Operations to and from Python, and committing them.

#include <nanobind/stl/map.h>
#include <nanobind/stl/tuple.h>

#include "codecs/roaring.h"
#include "native/arrow.h"
#include "native/table/handles.h"
#include "native/table/module.h"
#include "table/commit/detached.h"
#include "table/commit/pieces.h"
#include "table/fields.h"
#include "table/history.h"
#include "table/write/new_fields.h"

namespace wimble::python {
namespace {

using namespace nb::literals;
namespace op = table::op;

using Messages = std::vector<nb::bytes>;
using BaseParts = std::tuple<nb::bytes, std::optional<nb::bytes>, bool, uint32_t>;
using MapEdit = std::pair<std::vector<std::pair<nb::bytes, std::optional<nb::bytes>>>, bool>;
// UUID, name, fields, table version, fragment IDs, index version, time, base, files, kind, details
// and covering fields.
using IndexParts =
    std::tuple<nb::bytes, nb::bytes, std::vector<int32_t>, uint64_t,
               std::optional<std::vector<uint32_t>>, int32_t, std::optional<uint64_t>,
               std::optional<uint32_t>, std::vector<std::pair<nb::bytes, uint64_t>>, nb::bytes,
               nb::bytes, std::vector<int32_t>>;

std::vector<table::BasePath> BasesFromPython(const std::vector<BaseParts>& parts) {
  std::vector<table::BasePath> bases;
  for (const auto& [uri, name, is_root, id] : parts) {
    bases.push_back({id, CopyOf(name), is_root, CopyOf(uri)});
  }
  return bases;
}

nb::list BasesToPython(std::span<const table::BasePath> bases) {
  nb::list parts;
  for (const table::BasePath& base : bases) {
    parts.append(nb::make_tuple(TextToPython(base.uri), OptionalTextToPython(base.name),
                                base.is_table_root, base.id));
  }
  return parts;
}

op::MapUpdate EditFromPython(const MapEdit& edit) {
  op::MapUpdate update{.replace = edit.second};
  for (const auto& [key, value] : edit.first)
    update.entries.emplace_back(CopyOf(key), CopyOf(value));
  return update;
}

table::IndexEntry IndexFromParts(const IndexParts& parts) {
  const auto& [uuid, name, fields, table_version, fragments, version, created, base, files, kind,
               details, covering] = parts;
  table::IndexEntry index{.uuid = Uuid::Parse(ViewOf(uuid)),
                          .fields = fields,
                          .name = CopyOf(name),
                          .table_version = table_version,
                          .type_url = CopyOf(kind),
                          .details = CopyOf(details),
                          .index_version = version,
                          .created_millis = created,
                          .base = base,
                          .covering_fields = covering};
  for (const auto& [path, size] : files) index.files.push_back({CopyOf(path), size});
  if (fragments) {
    Roaring covered;
    for (const uint32_t id : *fragments) covered.Add(id);
    index.coverage = covered.Serialize();
  }
  return index;
}

IndexParts PartsOfIndex(const table::IndexEntry& index) {
  std::optional<std::vector<uint32_t>> fragments;
  if (index.coverage) fragments = Roaring::Parse(AsBytes(*index.coverage)).ToVector();
  std::vector<std::pair<nb::bytes, uint64_t>> files;
  for (const auto& [path, size] : index.files) files.emplace_back(BytesToPython(path), size);
  return {BytesToPython(index.uuid.ToString()),
          BytesToPython(index.name),
          index.fields,
          index.table_version,
          fragments,
          index.index_version.value_or(0),
          index.created_millis,
          index.base,
          files,
          BytesToPython(index.type_url),
          BytesToPython(index.details),
          index.covering_fields};
}

// An Arrow schema is numbered as `write_fragments` numbered it for these files.
OperationHandle MakeOverwrite(nb::handle schema, const Messages& fragments,
                              const std::vector<BaseParts>& bases) {
  op::Overwrite overwrite{.fragments = FragmentsFromPython(fragments),
                          .bases = BasesFromPython(bases)};
  if (nb::isinstance<FieldsHandle>(schema)) {
    overwrite.fields = nb::cast<const FieldsHandle&>(schema).fields;
  } else {
    const bool has_file = !overwrite.fragments.empty() && !overwrite.fragments[0].files.empty();
    overwrite.fields = table::NewFields(
        SchemaFromPython(schema),
        has_file ? table::DataFormat::Of(overwrite.fragments[0].files[0]) : table::DataFormat());
  }
  table::CheckFields(overwrite.fields);
  return {std::move(overwrite)};
}

OperationHandle MakeUpdate(std::vector<uint64_t> removed, const Messages& updated,
                           const Messages& added, std::vector<int32_t> rewritten_fields,
                           std::vector<int32_t> changed_fields, bool in_place,
                           const nb::bytes& inserted_keys,
                           const std::map<uint64_t, nb::bytes>& rewritten_rows) {
  op::Update update{std::move(removed),
                    FragmentsFromPython(updated),
                    FragmentsFromPython(added),
                    std::move(rewritten_fields),
                    std::move(changed_fields),
                    in_place ? op::Update::Mode::kRewriteColumns : op::Update::Mode::kMoveRows,
                    CopyOf(inserted_keys)};
  for (const auto& [id, rows] : rewritten_rows) update.rewritten_rows[id] = CopyOf(rows);
  return {std::move(update)};
}

OperationHandle MakeRewrite(const std::vector<std::pair<Messages, Messages>>& groups,
                            const std::vector<std::pair<nb::bytes, IndexParts>>& indexes) {
  op::Rewrite rewrite;
  for (const auto& [old_fragments, new_fragments] : groups) {
    rewrite.groups.push_back(
        {FragmentsFromPython(old_fragments), FragmentsFromPython(new_fragments)});
  }
  for (const auto& [old_uuid, index] : indexes) {
    rewrite.indexes.push_back({Uuid::Parse(ViewOf(old_uuid)), IndexFromParts(index)});
  }
  return {std::move(rewrite)};
}

OperationHandle MakeCreateIndex(const std::vector<IndexParts>& added,
                                const std::vector<IndexParts>& removed) {
  op::CreateIndex create;
  for (const IndexParts& index : added) create.added.push_back(IndexFromParts(index));
  for (const IndexParts& index : removed) create.removed.push_back(IndexFromParts(index));
  return {std::move(create)};
}

// Each file comes as a fragment that has nothing else.
OperationHandle MakeDataReplacement(const Messages& fragments) {
  op::DataReplacement replacement;
  for (const table::FragmentEntry& fragment : FragmentsFromPython(fragments)) {
    replacement.files.emplace_back(fragment.id, fragment.files.at(0));
  }
  return {std::move(replacement)};
}

OperationHandle MakeUpdateConfig(const std::vector<std::optional<MapEdit>>& maps,
                                 const std::map<int32_t, MapEdit>& fields) {
  op::UpdateConfig update;
  if (maps.at(0)) update.config = EditFromPython(*maps[0]);
  if (maps.at(1)) update.table_metadata = EditFromPython(*maps[1]);
  if (maps.at(2)) update.schema_metadata = EditFromPython(*maps[2]);
  for (const auto& [id, edit] : fields) update.field_metadata[id] = EditFromPython(edit);
  return {std::move(update)};
}

// Gives each operation's values in the order in which the function that makes it takes them.
struct OperationParts {
  static nb::object Edit(const std::optional<op::MapUpdate>& update) {
    if (!update) return nb::none();
    nb::dict entries;
    for (const auto& [key, value] : update->entries) {
      entries[TextToPython(key)] = OptionalTextToPython(value);
    }
    return nb::make_tuple(entries, update->replace);
  }
  static nb::list Indexes(const std::vector<table::IndexEntry>& indexes) {
    nb::list parts;
    for (const table::IndexEntry& index : indexes) parts.append(PartsOfIndex(index));
    return parts;
  }

  nb::tuple operator()(const op::Append& append) const {
    return nb::make_tuple(FragmentsToPython(append.fragments));
  }
  nb::tuple operator()(const op::Delete& deletion) const {
    return nb::make_tuple(FragmentsToPython(deletion.updated), deletion.removed,
                          TextToPython(deletion.predicate));
  }
  nb::tuple operator()(const op::Overwrite& overwrite) const {
    return nb::make_tuple(FieldsHandle{overwrite.fields}, FragmentsToPython(overwrite.fragments),
                          BasesToPython(overwrite.bases));
  }
  nb::tuple operator()(const op::CreateIndex& create) const {
    return nb::make_tuple(Indexes(create.added), Indexes(create.removed));
  }
  nb::tuple operator()(const op::Rewrite& rewrite) const {
    nb::list groups;
    nb::list indexes;
    for (const auto& [before, after] : rewrite.groups) {
      groups.append(nb::make_tuple(FragmentsToPython(before), FragmentsToPython(after)));
    }
    for (const auto& [old_uuid, index] : rewrite.indexes) {
      indexes.append(nb::make_tuple(BytesToPython(old_uuid.ToString()), PartsOfIndex(index)));
    }
    return nb::make_tuple(groups, indexes);
  }
  nb::tuple operator()(const op::Merge& merge) const {
    return nb::make_tuple(FragmentsToPython(merge.fragments), FieldsHandle{merge.fields},
                          merge.preserves_nullability);
  }
  nb::tuple operator()(const op::Restore& restore) const { return nb::make_tuple(restore.version); }
  nb::tuple operator()(const op::ReserveFragments& reserve) const {
    return nb::make_tuple(reserve.count);
  }
  nb::tuple operator()(const op::Update& update) const {
    nb::dict rows;
    for (const auto& [id, set] : update.rewritten_rows) rows[nb::int_(id)] = BytesToPython(set);
    return nb::make_tuple(update.removed, FragmentsToPython(update.updated),
                          FragmentsToPython(update.added), update.rewritten_fields,
                          update.changed_fields, update.mode == op::Update::Mode::kRewriteColumns,
                          BytesToPython(update.inserted_keys), rows);
  }
  nb::tuple operator()(const op::Project& project) const {
    return nb::make_tuple(FieldsHandle{project.fields}, project.preserves_nullability);
  }
  nb::tuple operator()(const op::UpdateConfig& update) const {
    nb::dict fields;
    for (const auto& [id, edit] : update.field_metadata) fields[nb::int_(id)] = Edit(edit);
    return nb::make_tuple(nb::make_tuple(Edit(update.config), Edit(update.table_metadata),
                                         Edit(update.schema_metadata)),
                          fields);
  }
  nb::tuple operator()(const op::DataReplacement& replacement) const {
    table::FragmentEntries fragments;
    for (const auto& [id, file] : replacement.files) fragments.push_back({id, {file}});
    return nb::make_tuple(FragmentsToPython(fragments));
  }
  nb::tuple operator()(const op::Clone& clone) const {
    return nb::make_tuple(clone.is_shallow, OptionalTextToPython(clone.source_branch),
                          clone.source_version, TextToPython(clone.source_uri),
                          OptionalTextToPython(clone.branch));
  }
  nb::tuple operator()(const op::UpdateBases& update) const {
    return nb::make_tuple(BasesToPython(update.bases));
  }
  nb::tuple operator()(const op::Unknown& unknown) const { return nb::make_tuple(unknown.number); }
};

nb::tuple SplitOperation(const OperationHandle& handle) {
  return nb::make_tuple(TextToPython(table::OperationName(handle.operation)),
                        std::visit(OperationParts(), handle.operation));
}

nb::object TransactionOf(const TableHandle& handle) {
  std::optional<table::Transaction> found =
      WithoutGil([&] { return ReadTransaction(*handle.table); });
  if (!found) return nb::none();
  return nb::make_tuple(found->read_version, OperationHandle{std::move(found->operation)},
                        TextToPython(found->uuid), MapToPython(found->properties));
}

TableHandle NewestOrNone(const LineHandle& handle, bool stable_row_ids, bool descending_names) {
  using enum table::ManifestNaming;
  const GilRelease release;
  return {OpenOrPrepare(handle.line, {.stable_row_ids = stable_row_ids,
                                      .naming = descending_names ? kDescending : kAscending})};
}

TableHandle CommitPieces(const TableHandle& base, const OperationHandle& handle,
                         const BytePairs& properties, const std::optional<nb::bytes>& uuid,
                         std::optional<uint64_t> max_retries, std::optional<int64_t> timeout_nanos,
                         bool detached) {
  const table::CommitOptions options{MapFromPython(properties), CopyOf(uuid), max_retries};
  const auto start = std::chrono::steady_clock::now();
  const StopToken stop([&, poll = MakeSignalPoll()] {
    poll();
    if (timeout_nanos &&
        std::chrono::steady_clock::now() - start > std::chrono::nanoseconds(*timeout_nanos)) {
      throw ConflictError("{}: the commit did not land within commit_timeout",
                          base.table->folder().uri());
    }
  });
  const GilRelease release;
  table::Draft draft(*base.table);
  if (base.table->exists() || std::holds_alternative<op::Overwrite>(handle.operation)) {
    CheckPieces(*base.table, handle.operation, stop);
  }
  if (detached) return {CommitDetached(draft, handle.operation, options)};
  return {Commit(draft, handle.operation, options, stop)};
}

}  // namespace

void BindCommits(nb::module_& module) {
  module.def("append_operation", [](const Messages& fragments) {
    return OperationHandle{op::Append{FragmentsFromPython(fragments)}};
  });
  module.def("delete_operation", [](const Messages& updated, const std::vector<uint64_t>& removed,
                                    const nb::bytes& text) {
    return OperationHandle{op::Delete{FragmentsFromPython(updated), removed, CopyOf(text)}};
  });
  module.def(
      "merge_operation", [](const Messages& fragments, const FieldsHandle& schema, bool lax) {
        table::CheckFields(schema.fields);
        return OperationHandle{op::Merge{FragmentsFromPython(fragments), schema.fields, lax}};
      });
  module.def("project_operation", [](const FieldsHandle& schema, bool lax) {
    table::CheckFields(schema.fields);
    return OperationHandle{op::Project{schema.fields, lax}};
  });
  module.def("restore_operation",
             [](uint64_t version) { return OperationHandle{op::Restore{version}}; });
  module.def("reserve_operation",
             [](uint32_t count) { return OperationHandle{op::ReserveFragments{count}}; });
  module.def("bases_operation", [](const std::vector<BaseParts>& bases) {
    return OperationHandle{op::UpdateBases{BasesFromPython(bases)}};
  });
  module.def("overwrite_operation", MakeOverwrite);
  module.def("update_operation", MakeUpdate);
  module.def("rewrite_operation", MakeRewrite);
  module.def("index_operation", MakeCreateIndex);
  module.def("replacement_operation", MakeDataReplacement);
  module.def("config_operation", MakeUpdateConfig);
  module.def("split_operation", SplitOperation);

  module.def("transaction_of", TransactionOf);
  module.def("open_for_commit", NewestOrNone);
  module.def("commit", CommitPieces, "base"_a, "operation"_a, "properties"_a, "uuid"_a.none(),
             "max_retries"_a.none(), "timeout_nanos"_a.none(), "detached"_a = false);
}

}  // namespace wimble::python
