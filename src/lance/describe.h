// What a file's pages say of their encodings, for people to look at. No data is read.
#pragma once

#include "lance/container.h"
#include "nodes/outline.h"

namespace wimble::lance {

// The buffers' bytes are counted at the root, but for a dictionary's.
Outline DescribePage(const Page& page, Version version);
Outline DescribeField(const Container& container, const SchemaField& field);

}  // namespace wimble::lance
