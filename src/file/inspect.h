#pragma once

#include <string>

#include "base/function_ref.h"
#include "file/file.h"
#include "nodes/outline.h"

namespace wimble {

// What only a file's format can tell of it.
struct FileFacts {
  uint64_t size_bytes;
  bool has_checksums;
  std::string_view version;  // May be empty.
  FunctionRef<Outline(size_t column, ReadSet&)> describe;
};

// See File::Inspect.
std::string InspectFile(const File& file, const FileFacts& facts, Memory& memory,
                        const StopToken& stop);

}  // namespace wimble
