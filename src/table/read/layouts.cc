#include "table/read/layouts.h"

#include <algorithm>

#include "io/checksums.h"

namespace wimble::table {
namespace {

// Pairs of a field's ID and its column, sorted.
using ColumnList = std::vector<std::pair<int32_t, int32_t>>;

ColumnList ListColumns(const DataFileEntry& file) {
  if (file.fields.size() != file.columns.size()) {
    throw CorruptError("{}: the manifest lists {} fields but {} columns", file.path,
                       file.fields.size(), file.columns.size());
  }
  ColumnList list;
  list.reserve(file.fields.size());
  for (size_t i = 0; i < file.fields.size(); ++i) {
    if (file.fields[i] != kTombstone && file.columns[i] >= 0)
      list.emplace_back(file.fields[i], file.columns[i]);
  }
  std::ranges::sort(list);
  if (std::ranges::adjacent_find(list, {}, &ColumnList::value_type::first) != list.end()) {
    throw CorruptError("{}: the manifest lists a field twice", file.path);
  }
  return list;
}

void SetColumns(SchemaField& field, const ColumnList& list, std::string& signature) {
  const auto found = std::ranges::lower_bound(list, field.id, {}, &ColumnList::value_type::first);
  const bool is_listed = found != list.end() && found->first == field.id;
  field.column = is_listed ? std::optional<uint32_t>(found->second) : std::nullopt;
  const int32_t numbers[] = {field.id, is_listed ? found->second : -1};
  signature.append(reinterpret_cast<const char*>(numbers), sizeof numbers);
  for (SchemaField& child : field.children) SetColumns(child, list, signature);
}

}  // namespace

FileLayout MapFields(std::span<const SchemaField* const> projection, const DataFileEntry& file) {
  DataFormat::Of(file);  // An old format lists no columns, and is refused by name.
  const ColumnList list = ListColumns(file);
  FileLayout layout(projection.size());
  for (size_t i = 0; i < projection.size(); ++i) {
    SchemaField field = *projection[i];
    std::string signature;
    SetColumns(field, list, signature);
    if (!IsMapped(field)) continue;
    const CacheKey key{Hash(AsBytes(signature)), Hash(AsBytes(ToString(*field.arrow.type)))};
    layout[i] = {std::move(field), key};
  }
  return layout;
}

bool IsMapped(const SchemaField& field) {
  return field.column || std::ranges::any_of(field.children, IsMapped);
}

std::shared_ptr<const FileLayout> LayoutCache::Get(const DataFileEntry& file) const {
  if (const std::lock_guard guard(mutex_); auto found = Find(file)) return found;
  auto layout = std::make_shared<const FileLayout>(MapFields(projection_, file));
  const std::lock_guard guard(mutex_);
  if (auto found = Find(file)) return found;
  if (entries_.size() < kCapacity) {
    entries_.push_back({file.fields, file.columns, file.major, file.minor, layout});
  }
  return layout;
}

size_t LayoutCache::size() const {
  const std::lock_guard guard(mutex_);
  return entries_.size();
}

std::shared_ptr<const FileLayout> LayoutCache::Find(const DataFileEntry& file) const {
  for (const Entry& entry : entries_) {
    if (entry.major == file.major && entry.minor == file.minor && entry.fields == file.fields &&
        entry.columns == file.columns) {
      return entry.layout;
    }
  }
  return nullptr;
}

}  // namespace wimble::table
