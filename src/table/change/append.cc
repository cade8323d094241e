#include "table/change/append.h"

#include "table/change/streams.h"
#include "table/history.h"
#include "table/write/conform.h"
#include "table/write/new_fields.h"

namespace wimble::table {
namespace {

std::string Spelling(const FieldList& list) {
  MessageWriter message;
  lance::WriteFieldList({list.fields}, message);
  return message.Finish();
}

// Another writer made the table first. The staged rows join it: as they are if they suit it, and
// otherwise written again.
TablePtr AppendToRival(Draft& draft, const op::Overwrite& staged, const WriteRequest& request,
                       const CommitOptions& commit, const StopToken& stop) {
  const TablePtr rival = OpenLatest(draft.table().line());
  if (staged.format != rival->manifest().format || !staged.bases.empty() ||
      Spelling(staged.fields) != Spelling(rival->fields())) {
    Manifest own{.version = 1,
                 .fields = std::make_shared<FieldList>(staged.fields),
                 .format = staged.format.value_or(DataFormat()),
                 .bases = staged.bases};
    for (FragmentEntry fragment : staged.fragments) {
      fragment.id = own.fragments.size();
      own.fragments.Put(fragment);
    }
    const auto written = std::make_shared<Table>(rival->line(), std::move(own), rival->naming());
    TableScanOptions scan;
    scan.blobs = BlobHandling::kPayloads;
    return WriteRows(*rival, *ScanStored(*written, std::move(scan), stop),
                     {.mode = WriteMode::kAppend, .fragments = request.fragments}, commit, stop);
  }
  try {
    Draft second(*rival);
    TablePtr next = Commit(second, op::Append{staged.fragments}, commit, stop);
    draft.Keep();
    return next;
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCommitUnknown) draft.Keep();
    throw;
  }
}

std::vector<BasePath> Numbered(std::vector<BasePath> bases) {
  uint32_t last_id = 0;
  for (const BasePath& base : bases) last_id = std::max(last_id, base.id);
  for (BasePath& base : bases) base.id = base.id == 0 ? ++last_id : base.id;
  return bases;
}

}  // namespace

DataFormat ChooseDataFormat(const std::optional<std::string>& name,
                            const std::optional<std::string>& version, const DataFormat& usual) {
  const std::string& chosen = name ? *name : usual.name;
  if (chosen == "vortex") {
    if (!version || *version == DataFormat::Vortex().version) return DataFormat::Vortex();
    throw InvalidArgumentError("data_storage_version applies only to tables of Lance files");
  }
  if (chosen != "lance") {
    throw InvalidArgumentError("data_format must be 'lance' or 'vortex', not '{}'", chosen);
  }
  if (!version) return chosen == usual.name ? usual : DataFormat();
  return {.version = std::string(lance::VersionName(lance::ParseVersion(*version)))};
}

Operation StageRows(Draft& draft, BatchReader& rows, const WriteRequest& request,
                    const StopToken& stop) {
  const Table& table = draft.table();
  const Manifest& manifest = table.manifest();
  const DataFormat& format = request.format ? *request.format : manifest.format;
  if (table.exists() && request.mode == WriteMode::kCreate) {
    throw InvalidArgumentError("{}: a table already exists there; use mode='append' or 'overwrite'",
                               table.folder().uri());
  }
  if (table.exists() && format.name != manifest.format.name) {
    throw InvalidArgumentError("a table of {} files cannot take {} files; write a new table",
                               manifest.format.name, format.name);
  }
  if (table.exists() && !request.bases.empty()) {
    throw InvalidArgumentError("initial_bases is only for a new table");
  }
  FragmentOptions options = request.fragments;
  options.blobs.new_bases = Numbered(request.bases);
  const auto write = [&](const FieldList& fields) {
    const Conformer conformer(rows.schema(), fields, MissingColumns::kOmit);
    FragmentWriter writer(draft, conformer.fields(), format, options, stop);
    while (const std::optional<Array> batch = rows.Next()) {
      stop.Poll();
      conformer.ApplyInPieces(*batch, table.memory(),
                              [&](const Array& piece) { writer.Add(piece); });
    }
    return writer.Finish();
  };
  if (table.exists() && request.mode == WriteMode::kAppend)
    return op::Append{write(table.fields())};

  FieldList fields =
      NewFields(rows.schema(), format, manifest.max_field_id ? manifest.NextFieldId() : 0);
  FragmentEntries fragments = write(fields);
  return op::Overwrite{std::move(fragments), std::move(fields),
                       table.exists() ? StringMap() : request.config, options.blobs.new_bases,
                       format};
}

TablePtr WriteRows(const Table& table, BatchReader& rows, const WriteRequest& request,
                   const CommitOptions& commit, const StopToken& stop) {
  Draft draft(table);
  Operation operation = StageRows(draft, rows, request, stop);
  if (table.exists() || request.mode != WriteMode::kAppend) {
    return Commit(draft, std::move(operation), commit, stop);
  }
  try {
    return Commit(draft, operation, commit, stop);
  } catch (const ConflictError&) {
    return AppendToRival(draft, std::get<op::Overwrite>(operation), request, commit, stop);
  }
}

}  // namespace wimble::table
