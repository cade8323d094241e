#include "table/commit/pieces.h"

#include <algorithm>
#include <map>
#include <set>

#include "array/convert.h"
#include "base/task_queue.h"
#include "file/file.h"
#include "lance/container.h"
#include "table/deletions.h"
#include "table/fields.h"
#include "table/history.h"

namespace wimble::table {
namespace {

struct NamedField {
  std::string path;  // Lists' items are all named alike, as their names mean nothing.
  const SchemaField* field;
};
using FieldsById = std::map<int32_t, NamedField>;

void AddNamed(std::span<const SchemaField> fields, const std::string& prefix, bool are_items,
              FieldsById& named) {
  for (const SchemaField& field : fields) {
    const std::string path = prefix + (are_items ? "item" : field.arrow.name);
    named[field.id] = {path, &field};
    AddNamed(field.children, path + '.', field.arrow.type->id != TypeId::kStruct, named);
  }
}

FieldsById NameFields(const FieldList& list) {
  FieldsById named;
  AddNamed(list.fields, "", false, named);
  return named;
}

// Parents are judged by their children.
bool HoldsSameValues(const SchemaField& stored, const SchemaField& field) {
  if (stored.is_blob() || field.is_blob()) return true;
  if (!field.children.empty()) return !stored.children.empty();
  const TypePtr from = PlainType(stored.arrow.type);
  const TypePtr to = PlainType(field.arrow.type);
  return CanConvert(*from, *to) && (from->shape() != Shape::kFixed || SameType(*from, *to));
}

// What a data file says of itself.
struct FileContents {
  uint64_t row_count = 0;
  FieldList fields;  // With the numbers by which DataFileEntry::columns knows them.
};

FileContents ReadContents(const Table& table, const DataFileEntry& entry) {
  const Location location = table.LocateData(entry);
  const std::shared_ptr<InputFile> input = location.store->Open(location.path);
  if (entry.size_bytes != 0 && entry.size_bytes != input->size()) {
    throw InvalidArgumentError("it has {} bytes, not {}", input->size(), entry.size_bytes);
  }
  if (DataFormat::Of(entry) != DataFormat::Vortex()) {
    const auto container =
        lance::Container::Open(table.context(), input, ReadEnds(*input, table.memory()), true);
    if (container->version() != lance::VersionFromNumbers(entry.major, entry.minor)) {
      throw InvalidArgumentError("it is of version {}", lance::VersionName(container->version()));
    }
    return {container->row_count(), container->schema()};
  }
  const std::shared_ptr<const Source> source = OpenFile(table.context(), input)->source();
  return {source->row_count(),
          EditFields(lance::NumberFields(source->schema), [](SchemaField& field) {
            field.column = field.id;
            return true;
          })};
}

class PieceChecker {
 public:
  PieceChecker(const Table& base, const FieldList& fields, bool keeps_rows, const StopToken& stop)
      : base_(base),
        list_(fields),
        fields_(NameFields(fields)),
        keeps_rows_(keeps_rows),
        stop_(stop) {}

  void CheckNew(const FragmentEntries& fragments) const {
    ForEach(fragments, [&](const FragmentEntry& fragment) {
      for (const DataFileEntry& file : fragment.files) CheckFile(file, fragment.physical_rows);
      CheckColumns(fragment);
    });
  }

  void CheckUpdated(const FragmentEntries& fragments) const {
    const FieldsById old_fields = NameFields(base_.fields());
    ForEach(fragments, [&](const FragmentEntry& fragment) {
      const std::optional<size_t> position = base_.fragments().Find(fragment.id);
      const FragmentEntry old = position ? base_.fragments().Entry(*position) : FragmentEntry();
      for (const DataFileEntry& file : fragment.files) {
        const auto kept = std::ranges::find(old.files, file.path, &DataFileEntry::path);
        if (kept == old.files.end()) {
          CheckFile(file, fragment.physical_rows);
        } else {
          CheckKeptFile(*kept, file, old_fields);
        }
      }
      const std::set<int32_t> stored = CheckColumns(fragment);
      for (const DataFileEntry& file : old.files) {
        for (const int32_t id : file.fields) {
          if (!old_fields.contains(id) || !fields_.contains(id) || stored.contains(id)) continue;
          throw InvalidArgumentError("fragment {} would lose its column '{}'", fragment.id,
                                     fields_.at(id).path);
        }
      }
      if (position) CheckDeletions(fragment);
    });
  }

  void CheckDeletions(const FragmentEntry& fragment) const {
    const FragmentEntry old = Existing(fragment.id);
    if (old.deletions == fragment.deletions) return;
    if (!DeletedRows(base_, old)->Subtract(*DeletedRows(base_, fragment)).empty()) {
      throw InvalidArgumentError("fragment {} would get back rows that version {} has deleted",
                                 fragment.id, base_.version());
    }
  }

  void CheckFile(const DataFileEntry& entry, uint64_t row_count) const {
    WithErrorContext([&] { return Format("data file '{}'", entry.path); },
                     [&] { CheckContents(entry, ReadContents(base_, entry), row_count); });
  }

  FragmentEntry Existing(uint64_t id) const {
    if (const auto position = base_.fragments().Find(id)) return base_.fragments().Entry(*position);
    throw InvalidArgumentError("version {} has no fragment {}", base_.version(), id);
  }

 private:
  void ForEach(const FragmentEntries& fragments,
               FunctionRef<void(const FragmentEntry&)> check) const {
    Context& context = base_.context();
    ParallelFor(context, stop_, context.threads(), fragments.size(),
                [&](size_t i) { check(fragments[i]); });
  }

  void CheckContents(const DataFileEntry& entry, const FileContents& file, uint64_t rows) const {
    if (file.row_count != rows) {
      throw InvalidArgumentError("it has {} rows, but its fragment has {}", file.row_count, rows);
    }
    std::map<int64_t, NamedField> by_column;
    for (const auto& [id, named] : NameFields(file.fields)) {
      if (named.field->column) by_column[*named.field->column] = named;
    }
    for (size_t i = 0; i < entry.fields.size(); ++i) {
      const int32_t id = entry.fields[i];
      if (id < 0 || entry.columns[i] < 0) continue;
      const auto stored = by_column.find(entry.columns[i]);
      if (stored == by_column.end()) {
        throw InvalidArgumentError("it has no column {}", entry.columns[i]);
      }
      const auto& [path, own] = stored->second;
      const auto field = fields_.find(id);
      if (field == fields_.end()) {
        throw InvalidArgumentError("its column '{}' is listed as field {}, which the schema lacks",
                                   path, id);
      }
      const auto& [wanted_path, wanted] = field->second;
      if (!HoldsSameValues(*own, *wanted) || (path != wanted_path && !WasNamed(id, path))) {
        throw InvalidArgumentError(
            "its column '{}' ({}) would be read as '{}' ({}), which has field ID {}; write the "
            "fragments for the schema that is committed",
            path, ToString(*own->arrow.type), wanted_path, ToString(*wanted->arrow.type), id);
      }
    }
  }

  // Whether the field has been renamed from `path`, which a file written before then still has.
  bool WasNamed(int32_t id, const std::string& path) const {
    const std::vector<VersionName> versions =
        keeps_rows_ ? ListVersions(base_.line()) : std::vector<VersionName>();
    for (auto name = versions.rbegin(); name != versions.rend(); ++name) {
      stop_.ThrowIfStopped();
      if (name->version > base_.version()) continue;
      const TablePtr table = OpenVersion(base_.line(), *name);
      const FieldsById then = NameFields(table->fields());
      if (!then.contains(id)) return false;
      if (then.at(id).path == path) return true;
      const std::optional<Transaction> made_by = ReadTransaction(*table);
      if (!made_by || std::holds_alternative<op::Overwrite>(made_by->operation)) return false;
    }
    return false;
  }

  void CheckKeptFile(const DataFileEntry& old, const DataFileEntry& file,
                     const FieldsById& old_fields) const {
    for (size_t i = 0; i < file.fields.size(); ++i) {
      const int32_t id = file.fields[i];
      const auto field = fields_.find(id);
      if (field == fields_.end()) continue;
      const auto before = old_fields.find(id);
      if (file.columns != old.columns || old.fields[i] != id || before == old_fields.end() ||
          !HoldsSameValues(*before->second.field, *field->second.field)) {
        throw InvalidArgumentError(
            "column '{}' would be read from other data in '{}', by its field "
            "ID {}",
            field->second.path, file.path, id);
      }
    }
  }

  // Returns the fields that it stores.
  std::set<int32_t> CheckColumns(const FragmentEntry& fragment) const {
    std::set<int32_t> stored;
    for (const DataFileEntry& file : fragment.files) {
      for (size_t i = 0; i < file.fields.size(); ++i) {
        const auto field = fields_.find(file.fields[i]);
        if (field == fields_.end() || stored.insert(field->first).second) continue;
        if (field->second.field->children.empty()) {
          throw InvalidArgumentError("a fragment has column '{}' twice", field->second.path);
        }
      }
    }
    for (const SchemaField& column : list_.fields) {
      const auto is_stored = [&](int32_t id) { return stored.contains(id); };
      if (column.arrow.nullable || std::ranges::any_of(FieldIds({&column, 1}), is_stored)) continue;
      throw InvalidArgumentError("a fragment lacks column '{}', which cannot be null",
                                 column.arrow.name);
    }
    return stored;
  }

  const Table& base_;
  const FieldList& list_;
  FieldsById fields_;
  bool keeps_rows_;
  const StopToken& stop_;
};

// Numbering a schema afresh is the usual mistake: after a drop, positions are no longer IDs.
void CheckRenumbering(const Table& base, const FieldList& list, bool may_add) {
  const FieldsById before = NameFields(base.fields());
  std::map<std::string_view, int32_t> id_by_path;
  for (const auto& [id, named] : before) id_by_path[named.path] = id;
  for (const auto& [id, named] : NameFields(list)) {
    const auto old = before.find(id);
    if (old == before.end() && may_add) continue;
    const auto namesake = id_by_path.find(named.path);
    if (old == before.end() || (namesake != id_by_path.end() && namesake->second != id) ||
        (may_add ? named.path != old->second.path
                 : !HoldsSameValues(*old->second.field, *named.field))) {
      throw InvalidArgumentError(
          "the schema gives column '{}' the field ID {}, which is not its own in the table; start "
          "from the table's lance_schema",
          named.path, id);
    }
    if (old->second.field->arrow.nullable && !named.field->arrow.nullable) {
      throw InvalidArgumentError("column '{}' may hold nulls; use alter_columns to forbid them",
                                 named.path);
    }
  }
}

void CheckRewrite(const Table& base, const op::Rewrite& rewrite, const PieceChecker& checker) {
  const auto live_rows = [&](const FragmentEntry& fragment) {
    return fragment.physical_rows - DeletedRows(base, fragment)->size();
  };
  for (const op::Rewrite::Group& group : rewrite.groups) {
    uint64_t before = 0;
    uint64_t after = 0;
    for (const FragmentEntry& old : group.old_fragments)
      before += live_rows(checker.Existing(old.id));
    for (const FragmentEntry& fragment : group.new_fragments) after += live_rows(fragment);
    if (before != after) throw InvalidArgumentError("{} rows are rewritten as {}", before, after);
    checker.CheckNew(group.new_fragments);
  }
}

}  // namespace

FragmentEntry DescribeDataFile(const Table& table, std::string path, std::optional<uint32_t> base) {
  DataFileEntry entry{
      .path = std::move(path), .major = kVortexMajor, .minor = kVortexMinor, .base = base};
  const Location location = table.LocateData(entry);
  const std::shared_ptr<InputFile> input = location.store->Open(location.path);
  entry.size_bytes = input->size();
  if (OpenFile(table.context(), input)->format() == FileFormat::kLance) {
    const auto container =
        lance::Container::Open(table.context(), input, ReadEnds(*input, table.memory()), true);
    entry.major = 2;
    entry.minor = static_cast<uint32_t>(container->version());
  }
  std::map<std::string, const SchemaField*> by_path;
  for (const auto& [id, named] : NameFields(table.fields())) by_path[named.path] = named.field;
  const FileContents contents = ReadContents(table, entry);
  for (const auto& [id, own] : NameFields(contents.fields)) {
    if (!own.field->column) continue;
    const auto wanted = by_path.find(own.path);
    if (wanted == by_path.end() || !HoldsSameValues(*own.field, *wanted->second)) {
      throw InvalidArgumentError("{}: the table has no column '{}' of type {}", entry.path,
                                 own.path, ToString(*own.field->arrow.type));
    }
    entry.fields.push_back(wanted->second->id);
    entry.columns.push_back(static_cast<int32_t>(*own.field->column));
  }
  return {.files = {std::move(entry)}, .physical_rows = contents.row_count};
}

void CheckPieces(const Table& base, const Operation& operation, const StopToken& stop) {
  if (const auto* overwrite = std::get_if<op::Overwrite>(&operation)) {
    return PieceChecker(base, overwrite->fields, false, stop).CheckNew(overwrite->fragments);
  }
  if (const auto* merge = std::get_if<op::Merge>(&operation)) {
    CheckRenumbering(base, merge->fields, true);
    return PieceChecker(base, merge->fields, true, stop).CheckUpdated(merge->fragments);
  }
  const PieceChecker checker(base, base.fields(), true, stop);
  if (const auto* append = std::get_if<op::Append>(&operation)) {
    checker.CheckNew(append->fragments);
  } else if (const auto* deletion = std::get_if<op::Delete>(&operation)) {
    for (const FragmentEntry& fragment : deletion->updated) checker.CheckDeletions(fragment);
  } else if (const auto* update = std::get_if<op::Update>(&operation)) {
    checker.CheckUpdated(update->updated);
    checker.CheckNew(update->added);
  } else if (const auto* rewrite = std::get_if<op::Rewrite>(&operation)) {
    CheckRewrite(base, *rewrite, checker);
  } else if (const auto* project = std::get_if<op::Project>(&operation)) {
    CheckRenumbering(base, project->fields, false);
  } else if (const auto* replacement = std::get_if<op::DataReplacement>(&operation)) {
    for (const auto& [id, file] : replacement->files) {
      checker.CheckFile(file, checker.Existing(id).physical_rows);
    }
  }
}

}  // namespace wimble::table
