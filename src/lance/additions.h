// What Wimble keeps in a file's descriptor, where other readers do not look. docs/lance.md is the
// specification.
#pragma once

#include <string>
#include <vector>

#include "base/protobuf.h"
#include "io/checksums.h"
#include "io/store.h"

namespace wimble::lance {

// A column's statistics, each as EncodeZones gives them.
struct ZoneMap {
  uint32_t column = 0;
  std::string whole;  // Of the file as one zone.
  Region zones;       // Empty if that is the only zone.
};

struct Additions {
  ByteRange checksum_table;
  std::string exact_schema;  // From EncodeSchema.
  std::vector<std::pair<std::string, Region>> user_metadata;
  std::vector<ZoneMap> zone_maps;       // In order of column.
  std::vector<uint64_t> global_blocks;  // The first_block of each global buffer but the descriptor.
};

// Regions come back unchecked.
Additions ParseAdditions(Bytes bytes);
std::string EncodeAdditions(const Additions& additions);

Region ParseRegion(Bytes bytes);
std::string EncodeRegion(const Region& region);

}  // namespace wimble::lance
