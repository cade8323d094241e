// The strings by which Lance names types: "int32", "timestamp:us:UTC", "fixed_size_list:float:768".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "array/type.h"

namespace wimble::lance {

// Views take the name of the layout with offsets. Throws UnsupportedError for a type without one.
std::string LogicalType(const Field& field);

// Whether the type's children are fields of their own, rather than part of its name.
bool HasChildFields(const Type& type);

// Throws CorruptError, or UnsupportedError for a name that is not known.
TypePtr ParseLogicalType(std::string_view name, std::vector<Field> children);

}  // namespace wimble::lance
