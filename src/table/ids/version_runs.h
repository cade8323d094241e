// A version number for each physical row of a fragment: when it was made, or last changed.
#pragma once

#include <span>
#include <string>

#include "codecs/roaring.h"

namespace wimble::table {

class VersionRuns {
 public:
  // Throws CorruptError.
  static VersionRuns Parse(Bytes message);
  static VersionRuns Constant(uint64_t row_count, uint64_t version);
  static VersionRuns Of(std::span<const uint64_t> versions);
  std::string Serialize() const;

  uint64_t size() const { return runs_.empty() ? 0 : runs_.back().end; }
  uint64_t size_bytes() const;
  // Writes the version of each of the rows.
  void Read(const Rows& rows, uint64_t* versions) const;
  // Visits each run of rows that share a version.
  void VisitRuns(RowRange rows, FunctionRef<void(RowRange, uint64_t)> visit) const;

  void Append(const VersionRuns& other);
  // The same, but with `version` for these rows.
  VersionRuns Stamped(const Roaring& rows, uint64_t version) const;

 private:
  struct Run {
    uint64_t end;
    uint64_t version;
  };

  size_t RunAt(uint64_t row) const;
  void Push(uint64_t row_count, uint64_t version);
  void Append(const VersionRuns& other, RowRange rows);

  std::vector<Run> runs_;
};

}  // namespace wimble::table
