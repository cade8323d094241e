// Wimble's statistics of a leaf column, on their way into a file and out of it.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "lance/container.h"
#include "scan/column.h"
#include "write/summary.h"

namespace wimble::lance {

struct ColumnZones {
  const SchemaField* field = nullptr;
  std::vector<Summary> zones;
};

// Each summary but the last must be of `zone_rows`.
std::string EncodeZones(std::span<const Summary> zones, uint64_t zone_rows, const Type& stored,
                        Memory& memory);

// `column`, with the zones that the file has for `field` and for the fields of structs within it.
std::shared_ptr<const Column> WithZones(std::shared_ptr<const Column> column,
                                        std::shared_ptr<const Container> container,
                                        const SchemaField& field);

}  // namespace wimble::lance
