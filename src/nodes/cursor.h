#pragma once

#include "nodes/node.h"
#include "scan/column.h"

namespace wimble::nodes {

// The widths at which a format's nodes can write decimals.
enum class DecimalWidths : uint8_t { kOwn, kAny };

// Presents a node to the scan, converting to whatever type the node cannot write itself.
std::unique_ptr<Cursor> OpenCursor(const Node& node, ReadSet& reads, DecimalWidths decimals);

}  // namespace wimble::nodes
