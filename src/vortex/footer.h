// All that the end of a file says, checked; see framing.h.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "array/type.h"
#include "base/memory.h"
#include "io/checksums.h"
#include "io/file_ends.h"
#include "vortex/framing.h"

namespace wimble::vortex {

namespace fb {
struct Layout;
}

struct Footer {
  Field dtype;  // A stored field; see dtype.h.
  const fb::Layout* layout = nullptr;
  std::vector<std::string_view> array_ids;
  std::vector<std::string_view> layout_ids;
  std::vector<Region> segments;
  std::vector<FieldStatistics> statistics;
  std::vector<std::pair<std::string, ByteRange>> user_metadata;

  // Only in a file that Wimble wrote.
  std::optional<ByteRange> checksum_table;
  std::optional<Schema> exact_schema;

  std::vector<Buffer> flatbuffers;  // What the layout and the IDs point into.
};

bool LooksLikeVortex(const FileEnds& ends);

// Reads once more at most.
Footer ReadFooter(const InputFile& input, const FileEnds& ends, Memory& memory);

}  // namespace wimble::vortex
