#pragma once

#include "file/file.h"
#include "vortex/reader.h"

namespace wimble {

// What OpenFile returns for a Vortex file.
std::shared_ptr<const File> MakeVortexFile(std::shared_ptr<const vortex::Reader> reader);

}  // namespace wimble
