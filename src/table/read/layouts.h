// From a table's fields to the columns of its data files. Files that list the same fields in the
// same columns, in one format version, have one layout, and a scan works it out once.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/cache.h"
#include "base/fork.h"
#include "table/format/manifest.h"

namespace wimble::table {

// What one file holds of a top-level field.
struct MappedField {
  SchemaField field;  // With the file's `column` wherever the entry lists one.
  CacheKey key;       // Equal for fields that would be read alike.
};

// An entry for each field of the projection: nothing if the file has no part of it.
using FileLayout = std::vector<std::optional<MappedField>>;

// Throws CorruptError if the entry's lists do not agree.
FileLayout MapFields(std::span<const SchemaField* const> projection, const DataFileEntry& file);

// Whether the field or a descendant has a column.
bool IsMapped(const SchemaField& field);

// Belongs to one scan and one projection, and holds no readers. Thread-safe.
class LayoutCache {
 public:
  // Any other layout is worked out each time that it is met.
  static constexpr size_t kCapacity = 16;

  // Borrows the fields.
  explicit LayoutCache(std::vector<const SchemaField*> projection)
      : projection_(std::move(projection)) {}

  // As MapFields. Threads that miss together all get the entry of the first.
  std::shared_ptr<const FileLayout> Get(const DataFileEntry& file) const;
  size_t size() const;

 private:
  struct Entry {
    std::vector<int32_t> fields;
    std::vector<int32_t> columns;
    uint32_t major;
    uint32_t minor;
    std::shared_ptr<const FileLayout> layout;
  };

  std::shared_ptr<const FileLayout> Find(const DataFileEntry& file) const;

  std::vector<const SchemaField*> projection_;
  mutable ForkSafeMutex mutex_;
  mutable std::vector<Entry> entries_;
};

}  // namespace wimble::table
