// What a table's indexes are, and how much of it they cover.
#pragma once

#include <string>
#include <vector>

#include "index/scalar_index.h"
#include "table/table.h"

namespace wimble::table {

struct IndexDescription {
  struct Segment {
    const IndexEntry* entry;          // The table's.
    std::vector<uint32_t> fragments;  // Those that it covers and that still exist.
    uint64_t row_count = 0;           // Their live rows.
  };

  std::string name;
  std::string kind;  // Such as "BTree" or "Vector"; "Unknown" if it is not recorded.
  std::vector<std::string> columns;  // As dotted paths.
  std::vector<Segment> segments;
};

// In order of name, without the table's own entries. It opens no index.
std::vector<IndexDescription> DescribeIndexes(const Table& table);

// Empty for a segment that Wimble cannot read.
index::Statistics SegmentStatistics(const Table& table, const IndexEntry& entry);

}  // namespace wimble::table
