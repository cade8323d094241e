// The five forms in which a manifest stores a segment of numbers. Each is one field of a
// U64Segment.
//
//   1 range              1 start, 2 end
//   2 range with holes   1 start, 2 end, 3 the missing numbers, as an array
//   3 range with bitmap  1 start, 2 end, 3 a bit for each number, set if it is there
//   4 sorted array       an array
//   5 array              an array, in any order
//
//   array                1 {1 base, 2 u16 offsets}, 2 {1 base, 2 u32 offsets} or 3 {2 u64 values}
#pragma once

#include <span>
#include <string>

#include "table/ids/id_segment.h"

namespace wimble::table {

// Throws CorruptError.
void ParseSegment(Bytes message, SegmentBuilder& into);

std::string SerializeRange(RowRange range);

// Cuts the numbers of these runs into the segments that take the fewest bytes, and visits each
// one's message. No run may be empty.
void SerializeSegments(std::span<const RowRange> runs, FunctionRef<void(std::string_view)> visit);

}  // namespace wimble::table
