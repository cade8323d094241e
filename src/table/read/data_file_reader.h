// Reads one data file of a table. Nothing else on the read side tells the formats apart.
#pragma once

#include <memory>

#include "table/read/derived_columns.h"
#include "table/read/layouts.h"
#include "table/table.h"

namespace wimble::table {

// Immutable and thread-safe.
class DataFileReader {
 public:
  struct OpenedColumn {
    ColumnPtr column;    // Of the field's whole type, and null wherever the file lacks a part.
    TypePtr categories;  // That type with the file's categories, if it has dictionaries.
    uint64_t footprint = 0;

    uint64_t size_bytes() const { return footprint; }
  };

  // Files stay open in the table's cache, and so do their columns. Throws CorruptError unless the
  // file has so many rows.
  static std::shared_ptr<const DataFileReader> Open(const Table& table, const DataFileEntry& entry,
                                                    uint64_t row_count, Reuse reuse);
  virtual ~DataFileReader() = default;

  const std::string& name() const { return name_; }
  std::shared_ptr<const OpenedColumn> OpenColumn(const MappedField& mapped, Memory& memory) const;

 protected:
  DataFileReader(Context& context, std::string name)
      : name_(std::move(name)), columns_(context.cache()) {}

 private:
  virtual uint64_t row_count() const = 0;
  virtual OpenedColumn MakeColumn(const SchemaField& field, Memory& memory) const = 0;

  std::string name_;
  CacheScope columns_;
};

}  // namespace wimble::table
