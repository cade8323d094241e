// Layouts and arrays as a file stores them, for a decoder that does not run on nodes. A tree is
// recorded only of what the parsers accept, so its counts, sizes and dtypes agree with one another.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "vortex/reader.h"

namespace wimble::vortex {

// Borrows from the reader.
struct StoredTree {
  std::string_view id;
  std::string role;  // What it is to its parent, as in an Outline.
  DType dtype;
  uint64_t length = 0;
  std::vector<StoredTree> children;

  Region segment;  // Of a flat layout. The rest are of an array.
  std::string metadata;
  std::vector<StoredBuffer> buffers;
  NodePtr node;

  // The first child with this role, or null.
  const StoredTree* Find(std::string_view child_role) const;
};

// A column's layouts, without zone maps, or nothing if it is not stored apart from the others.
// A layout other than a chunked, struct or dictionary one is given without its children.
std::optional<StoredTree> ColumnTree(const Reader& reader, size_t column);

// The arrays in the segment of a flat layout. Reads the segment's tail alone.
StoredTree SegmentTree(ReadSet& reads, const Reader& reader, const StoredTree& flat);

}  // namespace wimble::vortex
