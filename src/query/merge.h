// Merges sorted runs that have been spilled.
#pragma once

#include <optional>
#include <vector>

#include "query/sort_keys.h"
#include "query/spill_file.h"

namespace wimble {

// Holds one batch of each run at a time. Rows that tie come in the order of their runs.
class RunMerger {
 public:
  // Each run is a range of the file's batches, none of them empty. Borrows the file and the keys.
  RunMerger(const SpillFile& file, std::span<const RowRange> runs, std::span<const SortKey> keys,
            Memory& memory);

  // About as many rows as one of the runs' batches has.
  std::optional<Array> Next();

 private:
  struct Run {
    RowRange unread;  // Batches.
    Array batch;
    std::optional<SortKeys> keys;
    uint64_t row = 0;
  };

  void Refill(uint32_t index);
  bool ComesAfter(uint32_t a, uint32_t b) const;

  const SpillFile& file_;
  std::span<const SortKey> keys_;
  Memory& memory_;
  std::vector<Run> runs_;
  std::vector<uint32_t> heap_;  // The runs that have a row at hand.
};

}  // namespace wimble
