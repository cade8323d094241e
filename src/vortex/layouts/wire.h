// The wire form of each layout. Each is defined beside its reader.
#pragma once

#include <vector>

#include "vortex/frame_writer.h"

namespace wimble::vortex::wire {

LayoutSpec FlatLayout(uint64_t row_count, uint32_t segment);
// With no chunks, an empty column.
LayoutSpec ChunkedLayout(std::vector<LayoutSpec> chunks);
// `validity` must be present exactly if the dtype is nullable.
LayoutSpec StructLayout(uint64_t row_count, std::optional<LayoutSpec> validity,
                        std::vector<LayoutSpec> fields);
// The codes are not nullable; a null is one of the values.
LayoutSpec DictionaryLayout(LayoutSpec values, LayoutSpec codes, NumberType code_type);

// A zone table is a non-nullable struct, with a row a zone and these fields in this order:
//
//   vortex.zoned   max, min, nan_count (floats only), null_count; for strings and binaries max is a
//                  struct {bound, unknown}, and both are cut to kZoneBoundSize
//   vortex.stats   max, max_is_truncated, min, min_is_truncated, null_count, nan_count (floats
//   only)
//
// Without `bounds` it has only the null count.
inline constexpr uint64_t kZoneBoundSize = 64;
struct ZoneMapSpec {
  bool legacy;  // vortex.stats.
  uint32_t zone_rows;
  bool bounds;
};
LayoutSpec ZonedLayout(LayoutSpec data, LayoutSpec zone_table, const Type& type, ZoneMapSpec spec);

}  // namespace wimble::vortex::wire
