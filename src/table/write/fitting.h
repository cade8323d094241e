// Turns the values of one field into those of another, at any depth.
#pragma once

#include <functional>

#include "array/array.h"

namespace wimble::table {

enum class Leeway : uint8_t {
  kLossless,  // Only a type whose every value the other holds.
  kAlike,     // Any of the same kind, such as a narrower integer. A value that does not fit throws.
  kAsSqlCast,  // Whatever CAST allows.
};

// `shown` has a bit for each row. Those of clear bits lie beneath a null, and may hold anything.
// Thread-safe.
using Fitting = std::function<Array(const Array& values, const Bitmap& shown)>;

// Struct fields are matched by name, and one that is missing is null. JSON text is encoded, and a
// blob v2 comes out as BlobValueType(). With kAlike, blob descriptors stay as they are.
// Returns an empty function if the values need only Convert. Throws InvalidArgumentError.
Fitting PlanFitting(const Field& from, const Field& to, Leeway leeway);

// Runs a plan, which may be empty, on all the rows.
Array Fit(const Fitting& fitting, const Array& values, Memory& memory);

// Which rows of a struct's or a list's children are not hidden.
Bitmap ShownChildren(const Array& parent, const Bitmap& shown);

}  // namespace wimble::table
