// A table may have more files than a process may keep open.
#pragma once

#include <memory>

#include "io/location.h"

namespace wimble::table {

// `opened` is the file at `location`, which must never change. The result closes it when too many
// others have been read since, and opens it again on demand.
std::shared_ptr<InputFile> ShareDescriptors(Location location, std::shared_ptr<InputFile> opened);

}  // namespace wimble::table
