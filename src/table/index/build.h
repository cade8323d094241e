// Writes the files of one index segment, from the live rows of some fragments.
#pragma once

#include "table/draft.h"
#include "table/index/segments.h"

namespace wimble::table {

struct SegmentRecipe {
  std::string name;
  const index::IndexKind* kind = nullptr;
  FieldChain field;
  std::optional<uint64_t> block_rows;
  std::optional<Uuid> uuid;  // By default, a new one.

  // One that builds a segment like this, even if its files are lost.
  static SegmentRecipe Of(const IndexSegment& segment);
};

// The fragments are in order of ID, and need not be committed. The segment holds addresses.
IndexEntry BuildSegment(Draft& draft, const SegmentRecipe& recipe,
                        std::vector<FragmentEntry> fragments, const StopToken& stop);

}  // namespace wimble::table
