#pragma once

#include <string>

#include "base/stop_token.h"
#include "vortex/reader.h"

namespace wimble {

// See File::Inspect.
std::string InspectVortex(const vortex::Reader& reader, Memory& memory, const StopToken& stop);

}  // namespace wimble
