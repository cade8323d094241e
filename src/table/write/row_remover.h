#pragma once

#include <map>
#include <span>

#include "base/stop_token.h"
#include "codecs/roaring.h"
#include "table/draft.h"
#include "table/format/transaction.h"

namespace wimble::table {

// Collects live rows of draft.table() to delete, and then writes the deletion files.
class RowRemover {
 public:
  struct Outcome {
    FragmentEntries updated;
    std::vector<uint64_t> removed;  // The fragments that have no row left.
  };

  // Quickest in rising order.
  void Add(std::span<const uint64_t> addresses);
  bool Contains(uint64_t address) const;
  uint64_t row_count() const;

  Outcome Finish(Draft& draft, const StopToken& stop) const;

 private:
  std::map<uint32_t, Roaring> rows_;  // By fragment ID.
};

}  // namespace wimble::table
