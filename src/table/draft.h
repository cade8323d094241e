#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/fork.h"
#include "table/table.h"

namespace wimble::table {

// The files that a change writes ahead of its commit. Unless they are kept, they are deleted with
// the draft, so a change that fails leaves the table as it was. Thread-safe.
class Draft {
 public:
  // Throws UnsupportedError if Wimble may not write to the table.
  explicit Draft(const Table& table);
  ~Draft();
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  // The version that the change was worked out from.
  const Table& table() const { return *table_; }

  // `path` is from the table's folder, and must be a fresh name. The caller commits the file.
  std::unique_ptr<OutputFile> Create(std::string_view path);
  std::unique_ptr<OutputFile> Create(std::string_view path, bool durable);
  void Write(std::string_view path, Bytes contents);

  // Deletes the file now, if it is one of the draft's.
  void Discard(std::string_view path);

  // Keeps the files made so far: a commit names them, or may, or the caller will commit them.
  void Keep();

 private:
  TablePtr table_;
  ForkSafeMutex mutex_;
  std::vector<std::string> paths_;
};

// For undoing a change that has failed, whose own error is the one to report.
void DeleteIfPossible(const Location& folder, std::string_view path) noexcept;

}  // namespace wimble::table
