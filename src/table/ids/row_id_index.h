// From the ID of a live row to its address.
//
// A rising segment whose bounds meet no other's is used as it is, so it costs the same to add
// whatever its size: the ID at its position k has its first address + k, unless that row is
// deleted. Any other segments are merged, as runs of live IDs, which costs the number of runs.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "codecs/roaring.h"
#include "table/ids/row_id_sequence.h"

namespace wimble::table {

inline constexpr uint64_t kNoAddress = ~uint64_t{0};

// Immutable and thread-safe.
class RowIdIndex {
 public:
  struct Fragment {
    uint32_t id = 0;
    std::shared_ptr<const RowIdSequence> row_ids;
    bool has_deletions = false;
  };
  // The deleted rows of the fragment with this ID. It is asked only when they matter.
  using Deletions = FunctionRef<std::shared_ptr<const Roaring>(uint32_t)>;

  // Throws CorruptError if an ID is live twice.
  RowIdIndex(std::span<const Fragment> fragments, Deletions deletions, Memory& memory);

  uint64_t size_bytes() const;

  // These give kNoAddress for an ID that no live row has.
  uint64_t Find(uint64_t id, Deletions deletions) const;
  void Find(std::span<const uint64_t> ids, Deletions deletions, uint64_t* addresses) const;

 private:
  // Where the IDs within some bounds are found: in a segment, or else among the merged runs.
  struct Part {
    RowRange ids;
    IdSegmentPtr segment;
    uint64_t first_address = 0;
    bool has_deletions = false;
    RowRange runs;
  };
  struct Run {
    RowRange ids;
    uint64_t first_address;
  };

  Part Merge(std::span<const Part> group, RowRange ids, Deletions deletions);
  const Part* PartOf(uint64_t id) const;
  // Knows nothing of a segment's deletions.
  uint64_t FindIn(const Part& part, uint64_t id) const;

  std::vector<Part> parts_;  // In order, and disjoint, as are the runs.
  Vec<Run> runs_;
};

}  // namespace wimble::table
