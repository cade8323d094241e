// The files of an index are ordinary Lance files.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "file/lance_file.h"
#include "index/postings.h"
#include "lance/writer.h"

namespace wimble::index {

// Where the files of an index come from, by name.
struct Folder {
  Context& context;
  std::function<std::shared_ptr<InputFile>(std::string_view name)> open;
  bool verify = true;
};

// Immutable and thread-safe. What is missing from it, or of another type, is a CorruptError.
class IndexFile {
 public:
  // Throws UnsupportedError for a file version that Wimble does not read.
  IndexFile(const Folder& folder, std::string_view name);

  uint64_t row_count() const { return file_->container().row_count(); }
  bool HasColumn(std::string_view name) const;
  // `type` must be plain, and stored as the column is.
  Array Read(std::string_view column, const TypePtr& type, const Rows& rows, Memory& memory) const;
  Array Read(std::string_view column, const TypePtr& type, Memory& memory) const {
    return Read(column, type, RowRange{0, row_count()}, memory);
  }
  // Of integers of this type, none null.
  Vec<uint64_t> ReadCounts(std::string_view column, TypeId type, Memory& memory) const;

  // These look in the schema's metadata.
  std::optional<std::string> Text(std::string_view key) const;
  std::optional<uint64_t> Number(std::string_view key) const;
  // The set in the global buffer that the key numbers.
  std::optional<Postings> RowsUnder(std::string_view key, Memory& memory) const;

  // What Wimble was given as BuildOptions::note, if it wrote the file.
  std::optional<std::string> Note(Memory& memory) const;

 private:
  std::string name_;
  std::shared_ptr<const LanceFile> file_;
};

struct BuildOptions {
  std::shared_ptr<Context> context;
  std::shared_ptr<const StopToken> stop;
  std::function<std::unique_ptr<OutputFile>(std::string_view name)> create;
  // What values, or the elements of lists, are stored as. Other readers need a dictionary kept.
  TypePtr key_type;
  lance::Version version = lance::Version::k2_1;
  std::optional<uint64_t> block_rows;  // Of a B-tree's page, or of a zone.
  std::string note;
};

struct WrittenFile {
  std::string name;
  uint64_t size_bytes = 0;
};

class IndexFileWriter {
 public:
  // Borrows `options`.
  IndexFileWriter(const BuildOptions& options, std::string_view name, std::vector<Field> columns);

  // The columns are in the plain forms of their types.
  void Add(const std::vector<Array>& columns);
  void Set(std::string key, std::string value);
  void SetRows(std::string key, const Postings& rows);
  WrittenFile Finish();

 private:
  Memory& memory_;
  WrittenFile written_;
  Schema schema_;
  std::unique_ptr<OutputFile> output_;
  lance::Writer writer_;
};

}  // namespace wimble::index
