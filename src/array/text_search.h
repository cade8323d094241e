#pragma once

#include <string_view>

#include "array/array.h"

namespace wimble {

// Appends a bit for each row of a string or binary array: whether `needle` occurs in it.
void AppendContains(const Array& array, std::string_view needle, Bitmap& out);

}  // namespace wimble
