// The format strings by which Arrow's C data interface names types: "l", "d:15,2", "+w:3".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "array/type.h"

namespace wimble {

// A dictionary's format is that of its indices.
std::string ArrowFormat(const Type& type);

// These check parameters and children, and throw InvalidArgumentError, or UnsupportedError for a
// union. `sorted` applies to maps alone.
TypePtr ParseArrowFormat(std::string_view format, std::vector<Field> children, bool sorted);
Type CheckedDictionaryType(Field indices, Field values, bool ordered);

// With its children named as an import names them.
TypePtr MakeDictionaryType(TypePtr indices, TypePtr values, bool ordered = false);

}  // namespace wimble
