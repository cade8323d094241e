#pragma once

#include <optional>

#include "lance/read/chunks.h"
#include "lance/read/codec.h"
#include "nodes/node.h"

namespace wimble::lance {

// The values in a mini-block page's chunks, a row for each slot. With a codec of `nulls`, each slot
// has a definition level, and is null unless that is 0.
nodes::NodePtr MakeChunkValues(TypePtr type, std::shared_ptr<const Chunks> chunks, Codec codec,
                               std::optional<Codec> nulls);

}  // namespace wimble::lance
