#include "table/commit/apply.h"

#include <algorithm>
#include <chrono>

#include "table/commit/coverage.h"
#include "table/fields.h"
#include "table/format/flags.h"
#include "table/history.h"
#include "table/ids/row_ids.h"
#include "table/write/new_fields.h"

namespace wimble::table {
namespace {

StoredSequence Inline(std::string message) { return {Buffer::Own(std::move(message))}; }

void Edit(const op::MapUpdate& update, StringMap& map) {
  if (update.replace) map.clear();
  for (const auto& [key, value] : update.entries) {
    if (value) {
      map[key] = *value;
    } else {
      map.erase(key);
    }
  }
}

void Edit(const op::MapUpdate& update, Metadata& metadata) {
  StringMap map(metadata.begin(), metadata.end());
  Edit(update, map);
  metadata.assign(map.begin(), map.end());
}

// Makes the next manifest, with a call for each kind of operation.
class Applier {
 public:
  explicit Applier(const Table& latest) : latest_(latest), next_(latest.manifest()) {
    ++next_.version;
    if (!next_.fragments.empty()) MarkUsed(next_.fragments[next_.fragments.size() - 1].id);
  }

  Manifest Finish() && {
    next_.timestamp_nanos = NowNanos();
    if (next_.max_field_id && next_.fields != latest_.manifest().fields) {
      next_.max_field_id = next_.NextFieldId() - 1;
    }
    UpdateFlags(next_, latest_.manifest());
    return std::move(next_);
  }

  void operator()(const op::Append& append) { AddNewRows(append.fragments); }

  void operator()(const op::Delete& deletion) {
    for (const FragmentEntry& fragment : deletion.updated) {
      FragmentEntry current = Existing(fragment.id);
      current.deletions = fragment.deletions;
      next_.fragments.Put(current);
    }
    Remove(deletion.removed);
  }

  void operator()(const op::Overwrite& overwrite) {
    DataFormat format = overwrite.format.value_or(next_.format);
    if (!overwrite.format && !overwrite.fragments.empty() &&
        !overwrite.fragments[0].files.empty()) {
      format = DataFormat::Of(overwrite.fragments[0].files[0]);
    }
    // Its older versions would stay open to libraries that must keep out.
    if (latest_.exists() && format.name != next_.format.name) ThrowOtherFormat(format);
    next_.format = std::move(format);
    next_.fields = std::make_shared<FieldList>(overwrite.fields);
    next_.fragments = {};
    next_.indexes.clear();
    for (const auto& [key, value] : overwrite.config) next_.config[key] = value;
    AddBases(overwrite.bases);
    AddNewRows(overwrite.fragments);
  }

  void operator()(const op::CreateIndex& create) {
    for (const auto* entries : {&create.removed, &create.added}) {
      for (const IndexEntry& gone : *entries) {
        std::erase_if(next_.indexes, [&](const IndexEntry& old) { return old.uuid == gone.uuid; });
      }
    }
    next_.indexes.insert(next_.indexes.end(), create.added.begin(), create.added.end());
  }

  void operator()(op::Rewrite rewrite) {
    std::vector<uint64_t> old_ids;
    for (op::Rewrite::Group& group : rewrite.groups) {
      for (const FragmentEntry& fragment : group.old_fragments) old_ids.push_back(fragment.id);
      for (FragmentEntry& fragment : group.new_fragments) {
        if (fragment.id == 0) fragment.id = NextFragmentId();
        if (next_.fragments.Find(fragment.id)) {
          throw InvalidArgumentError("the table already has a fragment {}", fragment.id);
        }
        if (next_.has_stable_row_ids() && !fragment.row_ids.present()) {
          throw InvalidArgumentError("a rewritten fragment must keep its rows' stable IDs");
        }
        MarkUsed(fragment.id);
        Put(fragment);
      }
    }
    Remove(old_ids);
    CarryCoverage(rewrite, next_);
  }

  void operator()(const op::Merge& merge) {
    next_.fields = std::make_shared<FieldList>(merge.fields);
    std::vector<uint64_t> ids;
    for (const FragmentEntry& fragment : merge.fragments) {
      ids.push_back(fragment.id);
      if (latest_.fragments().Find(fragment.id)) {
        ReplaceFiles(fragment, nullptr);
      } else {
        AddNewRows({fragment});
      }
    }
    std::ranges::sort(ids);
    for (const FragmentSummary& fragment : latest_.fragments()) {
      if (std::ranges::binary_search(ids, fragment.id)) continue;
      throw InvalidArgumentError("a merge must list every fragment, but lacks {}", fragment.id);
    }
    DropUnusedFilesAndIndexes();
  }

  void operator()(const op::Restore& restore) {
    Manifest old = OpenVersion(latest_.line(), restore.version)->manifest();
    CheckWritable(old);
    old.version = next_.version;
    old.max_fragment_id = std::max(old.max_fragment_id, next_.max_fragment_id);
    old.max_field_id = std::max(old.max_field_id, next_.max_field_id);
    old.next_row_id = std::max(old.next_row_id, next_.next_row_id);
    next_ = std::move(old);
  }

  void operator()(const op::ReserveFragments& reserve) {
    if (reserve.count != 0) MarkUsed(NextFragmentId() + reserve.count - 1);
  }

  void operator()(const op::Update& update) {
    for (const FragmentEntry& fragment : update.updated) {
      const auto rows = update.rewritten_rows.find(fragment.id);
      ReplaceFiles(fragment, rows == update.rewritten_rows.end() ? nullptr : &rows->second);
    }
    Remove(update.removed);
    for (const FragmentEntry& fragment : update.added) Add(fragment);
  }

  void operator()(const op::Project& project) {
    next_.fields = std::make_shared<FieldList>(project.fields.fields, latest_.fields().metadata);
    DropUnusedFilesAndIndexes();
  }

  void operator()(const op::UpdateConfig& update) {
    if (update.config) Edit(*update.config, next_.config);
    if (update.table_metadata) Edit(*update.table_metadata, next_.metadata);
    if (!update.schema_metadata && update.field_metadata.empty()) return;
    size_t edited = 0;
    FieldList fields = EditFields(latest_.fields(), [&](SchemaField& field) {
      const auto found = update.field_metadata.find(field.id);
      if (found == update.field_metadata.end()) return true;
      Edit(found->second, field.arrow.metadata);
      ReadKeyMarks(field);
      ++edited;
      return true;
    });
    if (edited != update.field_metadata.size()) {
      throw InvalidArgumentError("metadata is given for a field that the table does not have");
    }
    if (const auto key = PrimaryKeyOf(latest_.fields()); key != PrimaryKeyOf(fields)) {
      if (!key.empty()) throw InvalidArgumentError("a table's primary key cannot be changed");
      CheckFields(fields);
    }
    if (update.schema_metadata) Edit(*update.schema_metadata, fields.metadata);
    next_.fields = std::make_shared<FieldList>(std::move(fields));
  }

  void operator()(const op::DataReplacement& replacement) {
    for (const auto& [id, file] : replacement.files) {
      FragmentEntry fragment = Existing(id);
      std::erase_if(fragment.files, [&](const auto& old) { return old.fields == file.fields; });
      for (DataFileEntry& old : fragment.files) {
        for (int32_t& field : old.fields) {
          if (std::ranges::count(file.fields, field) != 0) field = kTombstone;
        }
      }
      fragment.files.push_back(file);
      ReplaceFiles(std::move(fragment), nullptr);
    }
  }

  void operator()(const op::UpdateBases& update) { AddBases(update.bases); }

  void operator()(const op::Clone& /*clone*/) {
    throw InvalidArgumentError("a clone can only be a table's first commit");
  }
  void operator()(const op::Unknown& unknown) {
    throw UnsupportedError("operation {} is not supported", unknown.number);
  }

 private:
  uint64_t NextFragmentId() const {
    return next_.max_fragment_id ? uint64_t{*next_.max_fragment_id} + 1 : 0;
  }

  void MarkUsed(uint64_t fragment_id) {
    if (fragment_id >= UINT32_MAX) throw LimitError("the table has run out of fragment IDs");
    next_.max_fragment_id = std::max<uint32_t>(fragment_id, next_.max_fragment_id.value_or(0));
  }

  FragmentEntry Existing(uint64_t id) const {
    if (const auto position = next_.fragments.Find(id)) return next_.fragments.Entry(*position);
    throw InvalidArgumentError("the table has no fragment {}", id);
  }

  void Remove(std::vector<uint64_t> ids) {
    std::ranges::sort(ids);
    if (const auto twice = std::ranges::adjacent_find(ids); twice != ids.end()) {
      throw InvalidArgumentError("fragment {} cannot be removed or rewritten twice", *twice);
    }
    for (const uint64_t id : ids) {
      if (!next_.fragments.Find(id)) throw InvalidArgumentError("the table has no fragment {}", id);
    }
    next_.fragments.Remove(std::move(ids));
  }

  [[noreturn]] void ThrowOtherFormat(const DataFormat& format) const {
    throw InvalidArgumentError("a table of {} files cannot take {} files; write a new table",
                               next_.format.name, format.name);
  }

  void Put(const FragmentEntry& fragment) {
    for (const DataFileEntry& file : fragment.files) {
      const DataFormat format = DataFormat::Of(file);
      if (format.name != next_.format.name) ThrowOtherFormat(format);
      if (format.version == "0.1") throw UnsupportedError("'{}' is a legacy file", file.path);
      if (format != next_.format) next_.reader_flags |= kMixedFileVersions;
    }
    next_.fragments.Put(fragment);
  }

  void AddNewRows(const FragmentEntries& fragments) {
    for (FragmentEntry fragment : fragments) {
      fragment.row_ids = fragment.created_at = fragment.updated_at = {};
      Add(std::move(fragment));
    }
  }

  // The rows that have no ID yet come last.
  void Add(FragmentEntry fragment) {
    if (fragment.physical_rows == 0) return;
    // The name of a deletion file holds its fragment's ID.
    if (fragment.deletions && !fragment.deletions->inline_bitmap &&
        fragment.id < NextFragmentId()) {
      throw InvalidArgumentError("a new fragment cannot have a deletion file");
    }
    fragment.id = std::max(fragment.id, NextFragmentId());
    MarkUsed(fragment.id);
    if (next_.has_stable_row_ids()) {
      GiveRowIds(fragment);
    } else {
      fragment.row_ids = fragment.created_at = fragment.updated_at = {};
    }
    Put(fragment);
  }

  void GiveRowIds(FragmentEntry& fragment) {
    RowIdSequence ids = RowIdSequence::Parse(fragment.row_ids.bytes);
    VersionRuns created = VersionRuns::Parse(fragment.created_at.bytes.bytes());
    const uint64_t rows = fragment.physical_rows;
    if (ids.size() > rows || created.size() > rows) {
      throw InvalidArgumentError("a fragment of {} rows has {} row IDs", rows, ids.size());
    }
    if (ids.size() < rows) {
      const uint64_t first = next_.next_row_id;
      next_.next_row_id = CheckedAdd(first, rows - ids.size());
      ids.Append(RowIdSequence::OfRange({first, next_.next_row_id}));
      fragment.row_ids = Inline(ids.Serialize());
    }
    if (created.size() < rows) {
      created.Append(VersionRuns::Constant(rows - created.size(), next_.version));
      fragment.created_at = Inline(created.Serialize());
    }
    fragment.updated_at = Inline(VersionRuns::Constant(rows, next_.version).Serialize());
  }

  // Takes the files and deletions of `updated`. What was rewritten is told from the files
  // themselves, so that an index stays right whatever the operation claims.
  void ReplaceFiles(FragmentEntry updated, const std::string* rewritten_rows) {
    FragmentEntry fragment = Existing(updated.id);
    if (updated.physical_rows != fragment.physical_rows) {
      throw InvalidArgumentError("fragment {} has {} rows, not {}", fragment.id,
                                 fragment.physical_rows, updated.physical_rows);
    }
    const std::vector<int32_t> changed = RewrittenFields(fragment, updated);
    if (!changed.empty() && next_.has_stable_row_ids()) {
      const Roaring rows = rewritten_rows != nullptr
                               ? Roaring::Parse(AsBytes(*rewritten_rows))
                               : Roaring::OfRange({0, fragment.physical_rows});
      StampUpdated(rows, fragment, updated.files);
    }
    Uncover(fragment.id, changed, *next_.fields, next_.indexes, next_.fragments);
    fragment.files = std::move(updated.files);
    fragment.deletions = std::move(updated.deletions);
    Put(fragment);
  }

  void StampUpdated(const Roaring& rows, FragmentEntry& fragment,
                    std::vector<DataFileEntry>& files) const {
    if (rows.end() > fragment.physical_rows) {
      throw InvalidArgumentError("fragment {} has no row {}", fragment.id, rows.end() - 1);
    }
    fragment.updated_at =
        Inline(UpdatedAtOf(latest_, fragment)->Stamped(rows, next_.version).Serialize());
    for (DataFileEntry& file : files)
      std::ranges::replace(file.fields, kUpdatedAtField, kTombstone);
  }

  void DropUnusedFilesAndIndexes() {
    const std::vector<int32_t> live = FieldIds(next_.fields->fields);
    const auto is_live = [&](int32_t id) { return std::ranges::binary_search(live, id); };
    for (size_t i = 0; i < next_.fragments.size(); ++i) {
      FragmentEntry fragment = next_.fragments.Entry(i);
      const size_t dropped = std::erase_if(fragment.files, [&](const DataFileEntry& file) {
        return std::ranges::none_of(file.fields,
                                    [&](int32_t id) { return id < kTombstone || is_live(id); });
      });
      if (dropped != 0) next_.fragments.Put(fragment);
    }
    std::erase_if(next_.indexes, [&](const IndexEntry& index) {
      return !index.is_system() && !std::ranges::all_of(index.fields, is_live);
    });
  }

  void AddBases(const std::vector<BasePath>& bases) {
    for (BasePath base : bases) {
      uint32_t unused_id = 1;
      for (const BasePath& other : next_.bases) {
        unused_id = std::max(unused_id, other.id + 1);
        if ((base.id != 0 && base.id == other.id) || base.uri == other.uri ||
            (base.name && base.name == other.name)) {
          throw InvalidArgumentError("the table already has a base like '{}'", base.uri);
        }
      }
      if (base.id == 0) base.id = unused_id;
      next_.bases.push_back(std::move(base));
    }
  }

  const Table& latest_;
  Manifest next_;
};

}  // namespace

Manifest Apply(const Table& latest, const Operation& operation) {
  Applier applier(latest);
  std::visit(applier, operation);
  return std::move(applier).Finish();
}

void CarryCreatedAt(const Table& table, op::Update& update) {
  if (!table.manifest().has_stable_row_ids()) return;
  for (FragmentEntry& fragment : update.added) {
    if (fragment.created_at.present() || fragment.row_ids.bytes.empty()) continue;
    const RowIdSequence ids = RowIdSequence::Parse(fragment.row_ids.bytes);
    Vec<uint64_t> values(table.memory(), std::min(ids.size(), fragment.physical_rows));
    Vec<uint64_t> addresses(table.memory(), values.size());
    ids.Read(RowRange{0, values.size()}, values.data());
    FindAddresses(table, values, addresses.data());
    std::map<uint32_t, std::shared_ptr<const VersionRuns>> sources;
    for (size_t i = 0; i < values.size(); ++i) {
      if (addresses[i] == kNoAddress) {
        throw InvalidArgumentError("an update moves row ID {}, which is not live", values[i]);
      }
      auto& created = sources[FragmentOf(addresses[i])];
      if (!created) {
        const size_t position = *table.fragments().Find(FragmentOf(addresses[i]));
        created = CreatedAtOf(table, table.fragments().Entry(position));
      }
      const uint64_t row = OffsetOf(addresses[i]);
      created->Read(RowRange{row, row + 1}, &values[i]);
    }
    fragment.created_at = Inline(VersionRuns::Of(values).Serialize());
  }
}

int64_t NowNanos() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

}  // namespace wimble::table
