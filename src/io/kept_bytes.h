// What point reads have fetched of a remote file stays in the cache, while there is room, so that
// takes from a file of modest size soon stop waiting for the network. Scans leave nothing there.
#pragma once

#include <optional>

#include "io/data_file.h"

namespace wimble {

// The range to fetch so that all of `range` can be kept.
ByteRange WidenToKeep(const DataFile& file, ByteRange range);

// `bytes` were fetched from a result of WidenToKeep, or several joined.
void KeepBytes(const DataFile& file, uint64_t offset, Bytes bytes, Memory& memory);

// A copy of the bytes, not yet checked, if all of them are kept.
std::optional<Buffer> FindKeptBytes(const DataFile& file, ByteRange range, Memory& memory);

}  // namespace wimble
