#pragma once

#include "array/type.h"

namespace wimble::nodes {

// What an array's parent tells it about its values.
struct DType {
  TypePtr type;
  bool nullable = false;

  static DType Of(const Field& field) { return {field.type, field.nullable}; }
  static DType Of(NumberType number, bool nullable = false) {
    return {MakeNumberType(number), nullable};
  }
  DType NonNullable() const { return {type, false}; }
};

}  // namespace wimble::nodes
