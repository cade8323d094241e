#include "scan/row_set.h"

#include <algorithm>
#include <iterator>

namespace wimble {

RowSet RowSet::OfZones(const Bitmap& zones, uint64_t zone_rows, uint64_t row_count) {
  RowSet set;
  zones.ForEach(true, [&](uint64_t zone) {
    const uint64_t begin = zone * zone_rows;
    set.Add({begin, begin + std::min(zone_rows, row_count - begin)});
  });
  return set;
}

uint64_t RowSet::CountWithin(RowRange range) const {
  uint64_t count = 0;
  for (RowRange part; !(part = FirstWithin(range)).empty(); range.begin = part.end)
    count += part.size();
  return count;
}

RowRange RowSet::FirstWithin(RowRange range) const {
  const auto first = std::partition_point(ranges_.begin(), ranges_.end(),
                                          [&](RowRange own) { return own.end <= range.begin; });
  if (first == ranges_.end() || first->begin >= range.end) return {range.end, range.end};
  return {std::max(first->begin, range.begin), std::min(first->end, range.end)};
}

RowSet RowSet::Intersect(const RowSet& other) const {
  RowSet both;
  auto a = ranges_.begin();
  auto b = other.ranges_.begin();
  while (a != ranges_.end() && b != other.ranges_.end()) {
    both.Add({std::max(a->begin, b->begin), std::min(a->end, b->end)});
    ++(a->end < b->end ? a : b);
  }
  return both;
}

RowSet RowSet::Unite(const RowSet& other) const {
  std::vector<RowRange> merged;
  std::merge(ranges_.begin(), ranges_.end(), other.ranges_.begin(), other.ranges_.end(),
             std::back_inserter(merged), [](RowRange a, RowRange b) { return a.begin < b.begin; });
  RowSet either;
  for (const RowRange range : merged) either.Add(range);
  return either;
}

void RowSet::Add(RowRange range) {
  if (range.begin >= range.end) return;
  if (!ranges_.empty() && range.begin <= ranges_.back().end) {
    ranges_.back().end = std::max(ranges_.back().end, range.end);
  } else {
    ranges_.push_back(range);
  }
}

}  // namespace wimble
