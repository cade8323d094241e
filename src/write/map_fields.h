#pragma once

#include "base/function_ref.h"
#include "write/leaf.h"

namespace wimble {

// A struct as `format` stores it, given how it stores each field. Errors gain the field's name,
// after `noun`. Throws UnsupportedError if two fields have one name.
inline TypePtr MapFields(const Type& type, std::string_view format, std::string_view noun,
                         FunctionRef<Field(const Field&)> map) {
  RefuseDuplicates(type.children, format);
  std::vector<Field> fields;
  for (const Field& child : type.children) {
    fields.push_back(WithErrorContext([&] { return Format("{} '{}'", noun, child.name); },
                                      [&] { return map(child); }));
  }
  return MakeStructType(std::move(fields));
}

}  // namespace wimble
