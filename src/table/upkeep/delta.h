// What changed between two versions of a line.
#pragma once

#include <memory>
#include <utility>

#include "array/array.h"
#include "base/stop_token.h"
#include "table/table.h"

namespace wimble::table {

// From just after version `begin`, which may be 0, up to version `end`.
class Delta {
 public:
  Delta(Line line, uint64_t begin, uint64_t end)
      : line_(std::move(line)), begin_(begin), end_(end) {}

  // These throw InvalidArgumentError unless both versions have stable row IDs. Rows are as `end`
  // has them, followed by their ID and lineage. A row that is both new and updated counts as
  // inserted.
  std::unique_ptr<BatchReader> InsertedRows(std::shared_ptr<const StopToken> stop) const;
  std::unique_ptr<BatchReader> UpdatedRows(std::shared_ptr<const StopToken> stop) const;
  // The IDs of the rows that `begin` has and `end` lacks.
  std::unique_ptr<BatchReader> DeletedRowIds(std::shared_ptr<const StopToken> stop) const;

  struct Counts {
    uint64_t inserted = 0;
    uint64_t updated = 0;
    uint64_t deleted = 0;
  };
  Counts Count(const std::shared_ptr<const StopToken>& stop) const;

 private:
  // The first is null if `begin` is 0.
  std::pair<TablePtr, TablePtr> OpenEnds() const;

  Line line_;
  uint64_t begin_;
  uint64_t end_;
};

}  // namespace wimble::table
