// The exact Arrow schema as bytes, for formats whose own types say less.
#pragma once

#include <string>

#include "array/type.h"
#include "base/memory.h"

namespace wimble {

// Keeps everything: names, nullability, metadata and dictionaries' categories.
std::string EncodeSchema(const Schema& schema, Memory& memory);

// Throws CorruptError, or LimitError past kMaxTypeDepth.
Schema DecodeSchema(Bytes bytes, Memory& memory);

}  // namespace wimble
