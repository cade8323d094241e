// One value, for literals and for work at binding time. Rows are never computed as scalars.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "array/array.h"

namespace wimble {

struct Scalar {
  TypePtr type = MakeType(TypeId::kNull);  // Plain.
  // Nothing for a null; an exact value as it is stored; a float; the bytes of a string or of any
  // other fixed-width value; a list's elements or a struct's fields.
  std::variant<std::monostate, Int256, double, std::string, std::vector<Scalar>> value;

  bool is_null() const { return value.index() == 0; }
  const Int256& exact() const { return std::get<Int256>(value); }
  double real() const { return std::get<double>(value); }
  const std::string& bytes() const { return std::get<std::string>(value); }
  const std::vector<Scalar>& items() const { return std::get<std::vector<Scalar>>(value); }
};

Scalar BoolScalar(bool value);
Scalar Int64Scalar(int64_t value);
Scalar StringScalar(std::string value);

// A valid value of a type of the shape kFixed, from its bytes.
Scalar FixedScalar(const TypePtr& type, std::string_view bytes);

Scalar ScalarAt(const Array& array, uint64_t row);
Array Repeat(const Scalar& scalar, uint64_t count, Memory& memory);

// As a SQL literal, with long values cut short.
std::string ToString(const Scalar& scalar);

// Text as a SQL literal, for messages.
inline std::string Quoted(std::string_view text) {
  return ToString(StringScalar(std::string(text)));
}

}  // namespace wimble
