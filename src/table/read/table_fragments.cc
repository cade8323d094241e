#include "table/read/table_fragments.h"

#include <algorithm>

#include "io/checksums.h"
#include "io/distance.h"
#include "table/deletions.h"
#include "table/read/data_file_reader.h"
#include "table/read/system_columns.h"

namespace wimble::table {
namespace {

// The projected columns of one fragment.
class ProjectedFragment final : public Fragment {
 public:
  // `projection` is sorted, and borrowed. There is a column for each of its entries.
  ProjectedFragment(std::string name, uint64_t row_count, std::span<const size_t> projection,
                    std::vector<ColumnPtr> columns)
      : name_(std::move(name)),
        row_count_(row_count),
        projection_(projection),
        columns_(std::move(columns)) {}

  const std::string& name() const override { return name_; }
  uint64_t row_count() const override { return row_count_; }
  AccessTraits traits() const override { return {}; }
  ColumnPtr OpenColumn(size_t index) const override {
    return columns_[std::ranges::lower_bound(projection_, index) - projection_.begin()];
  }

 private:
  std::string name_;
  uint64_t row_count_;
  std::span<const size_t> projection_;
  std::vector<ColumnPtr> columns_;
};

class TableFragmentSet final : public FragmentSet, TableFragments {
 public:
  explicit TableFragmentSet(TableFragments fragments) : TableFragments(std::move(fragments)) {}

  const Schema& schema() const override { return columns->schema; }
  std::span<const uint64_t> starts() const override { return rows->slot_starts(); }

  Traits traits() const override {
    return {.access = {.remote = IsRemote(table->folder())},
            .has_starting_rows = indexed || rows->skips_rows(),
            .opens_files = true};
  }

  void Project(std::span<const Input> inputs) override {
    for (const Input& input : inputs) projection_.push_back(input.path[0]);
    std::ranges::sort(projection_);
    projection_.erase(std::unique(projection_.begin(), projection_.end()), projection_.end());
    std::vector<const SchemaField*> stored;
    for (const size_t index : projection_) {
      if (index < columns->fields.size()) {
        stored.push_back(&columns->fields[index].stored());
      } else if (SystemColumnAt(index) >= SystemColumn::kCreatedAt &&
                 !table->manifest().has_stable_row_ids()) {
        throw InvalidArgumentError("{} needs stable row IDs, which the table does not have",
                                   schema().type->children[index].name);
      }
    }
    stored_count_ = stored.size();
    layouts_.emplace(std::move(stored));
  }

  void NoteFilter(const Condition& filter) override {
    if (indexed) indexed->Bind(filter);
  }

  bool RulesOut(size_t index) const override {
    const Roaring* hits = HitsIn(rows->FragmentId(index));
    return hits != nullptr && hits->empty();
  }

  OpenedFragment Open(size_t index, Reuse reuse) const override {
    const FragmentEntry entry = rows->Entry(*table, index);
    OpenedFragment opened{.starting_rows = StartingRowsOf(entry)};
    std::vector<OpenFile> files = OpenFiles(entry, reuse);
    std::vector<ColumnPtr> projected;
    projected.reserve(projection_.size());
    std::vector<ColumnShare> shares;
    for (size_t i = 0; i < stored_count_; ++i) {
      shares.clear();
      for (const auto& [reader, layout] : files) {
        const std::optional<MappedField>& mapped = (*layout)[i];
        if (!mapped) continue;
        const auto column = reader->OpenColumn(*mapped, table->memory());
        shares.push_back({column->column, &mapped->field});
        if (column->categories) opened.categories.emplace(projection_[i], column->categories);
      }
      projected.push_back(
          columns->fields[projection_[i]].Present(MergedColumn(shares), *table, entry.id));
    }
    for (const size_t column : std::span(projection_).subspan(stored_count_)) {
      projected.push_back(
          OpenSystemColumn(*table, entry, SystemColumnAt(column), include_deleted_rows));
    }
    opened.fragment = std::make_shared<ProjectedFragment>(NameOf(entry, files), entry.physical_rows,
                                                          projection_, std::move(projected));
    return opened;
  }

 private:
  struct OpenFile {
    std::shared_ptr<const DataFileReader> reader;
    std::shared_ptr<const FileLayout> layout;
  };

  SystemColumn SystemColumnAt(size_t index) const {
    return static_cast<SystemColumn>(index - columns->fields.size());
  }

  // Null if all the rows are worth looking at.
  const Roaring* HitsIn(uint64_t id) const {
    static const Roaring kNone;
    const Preselection* hits = preselected();
    if (hits == nullptr || !hits->fragments.Contains(id)) return nullptr;
    const auto found = hits->rows.find(id);
    return found == hits->rows.end() ? &kNone : &found->second;
  }

  StartingRows StartingRowsOf(const FragmentEntry& entry) const {
    std::shared_ptr<const Roaring> deleted;
    if (entry.deletions && !include_deleted_rows) deleted = DeletedRows(*table, entry);
    const Roaring* hits = HitsIn(entry.id);
    if (hits == nullptr) return {std::move(deleted), true};
    if (!deleted) return {{indexed, hits}, false};
    return {std::make_shared<const Roaring>(hits->Subtract(*deleted)), false};
  }

  // Only those that hold some of the projection.
  std::vector<OpenFile> OpenFiles(const FragmentEntry& entry, Reuse reuse) const {
    std::vector<OpenFile> files;
    for (const DataFileEntry& file : entry.files) {
      std::shared_ptr<const FileLayout> layout = layouts_.value().Get(file);
      if (std::ranges::none_of(*layout, &std::optional<MappedField>::has_value)) continue;
      files.push_back(
          {DataFileReader::Open(*table, file, entry.physical_rows, reuse), std::move(layout)});
    }
    return files;
  }

  static std::string NameOf(const FragmentEntry& entry, std::span<const OpenFile> files) {
    if (files.empty()) return Format("fragment {}", entry.id);
    std::string name = files[0].reader->name();
    for (const OpenFile& file : files.subspan(1)) name += " or " + file.reader->name();
    return name;
  }

  std::vector<size_t> projection_;  // Sorted, so the stored columns come first.
  size_t stored_count_ = 0;
  std::optional<LayoutCache> layouts_;
};

}  // namespace

std::shared_ptr<const ScannedColumns> ScannedColumns::Of(const Table& table,
                                                         Presentation presentation) {
  const CacheKey key{
      Hash(AsBytes("scanned columns")),
      2 * static_cast<uint64_t>(presentation.blobs.value()) + presentation.keep_jsonb};
  return table.cache().Get(key, Reuse::kLater, [&] {
    ScannedColumns columns;
    std::vector<Field> results;
    const std::vector<SchemaField>& declared = table.fields().fields;
    columns.fields.reserve(declared.size());
    for (const SchemaField& field : declared) {
      results.push_back(
          columns.fields.emplace_back(table, field, Presentation{presentation.blobs}).result());
    }
    for (size_t i = 0; presentation.keep_jsonb && i < declared.size(); ++i) {
      if (!columns.fields[i].converts_json()) continue;
      results.push_back(columns.fields.emplace_back(table, declared[i], presentation).result());
      results.back().name.insert(0, kJsonbPrefix);
    }
    for (const std::string_view name : kSystemColumnNames) {
      results.push_back({std::string(name), MakeType(TypeId::kUInt64)});
    }
    columns.schema = MakeSchema(std::move(results), table.fields().metadata);
    return columns;
  });
}

std::unique_ptr<FragmentSet> ToFragmentSet(TableFragments fragments) {
  return std::make_unique<TableFragmentSet>(std::move(fragments));
}

}  // namespace wimble::table
