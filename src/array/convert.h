// Changes how values are laid out, never what they are.
#pragma once

#include "array/array.h"

namespace wimble {

// Whether Convert accepts the pair, at any depth:
//   - a dictionary or run-end array and its values' type
//   - any two of the string layouts, or of the binary layouts and fixed-size binary
//   - any two of the list layouts, fixed-size lists and maps included
//   - decimals of one scale, where the precision does not shrink
//   - a date, time, timestamp, duration or month interval, and the integer that stores it
//   - a fixed-size binary and a fixed-size list of uint8
//   - a day-time or month-day-nano interval, and the struct of its integer parts
//   - structs with as many fields
// Children's names and nullability may differ.
bool CanConvert(const Type& from, const Type& to);

// Returns the same rows as an array of exactly `to`, sharing buffers where it can. Throws
// CapacityError if they do not fit one such array, as with more distinct values than a dictionary's
// indices can number, and InvalidArgumentError if a value's size is not a fixed-size type's.
Array Convert(const Array& array, const TypePtr& to, Memory& memory);

}  // namespace wimble
