// An open Vortex file, as a fragment for the scan.
#pragma once

#include <memory>
#include <string>

#include "base/context.h"
#include "scan/column.h"
#include "vortex/layouts/layout.h"

namespace wimble::vortex {

// A root that is not a table, having null rows or not being a struct, is one column named "root".
class Reader final : public Fragment, public std::enable_shared_from_this<Reader> {
 public:
  // Reads the footer. Each column's layout is parsed when it is first opened.
  Reader(Context& context, std::shared_ptr<InputFile> input, const FileEnds& ends, bool verify);

  const Schema& schema() const { return schema_; }
  const Footer& footer() const { return footer_; }
  const DataFile& file() const { return file_; }
  const InputFile& input() const { return file_.input(); }

  const std::string& name() const override { return input().name(); }
  uint64_t row_count() const override { return root_.row_count(); }
  AccessTraits traits() const override { return file_.traits(); }
  std::shared_ptr<const Column> OpenColumn(size_t index) const override;

  // The layout borrows from this reader.
  LayoutPtr ColumnLayout(size_t index) const;
  // Null if the file has none for the column.
  const FieldStatistics* ColumnStatistics(size_t index) const;

 private:
  bool RootIsTable(Memory& memory) const;

  Footer footer_;
  DataFile file_;
  LayoutParser root_;
  bool root_is_table_;
  Schema stored_schema_;
  Schema schema_;
  Memo layouts_;  // By column.
};

}  // namespace wimble::vortex
