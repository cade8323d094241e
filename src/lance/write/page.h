#pragma once

#include <string>
#include <vector>

#include "base/buffer.h"

namespace wimble::lance {

// A page on its way into a file.
struct EncodedPage {
  std::string encoding;  // An ArrayEncoding message in version 2.0, and otherwise a PageLayout.
  std::vector<Buffer> buffers;
  uint32_t column = 0;
  uint64_t length = 0;
  uint64_t row_count = 0;           // At the top level, from version 2.1.
  std::vector<uint32_t> checksums;  // Of each buffer's blocks in turn.
};

}  // namespace wimble::lance
