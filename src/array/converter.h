// What the parts of Convert share.
#pragma once

#include "array/array.h"
#include "array/rows.h"
#include "base/function_ref.h"

namespace wimble {

// Converts one level of an array, and its children through converters of their own.
//
// A row is hidden if it lies under a null, or if no row of its parent refers to it. Hidden rows
// hold anything, so they are never refused for their size and never join a dictionary. Which they
// are is worked out only when one of those questions comes up.
class Converter {
 public:
  // Gives the rows that are not hidden, or nothing if none is.
  using Shown = FunctionRef<Validity()>;

  Converter(const Array& array, const TypePtr& to, Shown shown, Memory& memory)
      : array_(array), from_(*array.type), to_(to), shown_(shown), memory_(memory) {}

  Array Run() const;

 private:
  // convert.cc
  // The rows of `array`, ours or one with the same rows, that are neither hidden nor null.
  Validity LiveRows(const Array& array) const;
  // Converts the last child of `parent`, or its field `index`, to the type that `parent` declares.
  void ConvertChild(Array& parent, size_t index) const;
  Validity ShownInChild(const Array& parent, uint64_t child_length) const;
  // Throws unless every live row has the size of the fixed-size type.
  void CheckSizes(FunctionRef<uint64_t(uint64_t)> size_of) const;
  Array Outline() const {
    return {.type = to_, .length = array_.length, .validity = array_.validity};
  }

  // convert_flat.cc
  Array ToFixed() const;
  Array TextToFixed() const;
  Array ToText() const;
  Array PartsToFixed() const;
  Array FixedToParts() const;

  // convert_lists.cc
  Array ToList() const;

  // convert_encoded.cc
  Array Decode() const;
  Array ToDictionary() const;
  Array ToRunEnd() const;

  const Array& array_;
  const Type& from_;
  const TypePtr& to_;
  Shown shown_;
  Memory& memory_;
};

// The elements of one row of a list of any layout.
inline RowRange ElementsOf(const Array& list, uint64_t row) {
  const Type& type = *list.type;
  if (type.id == TypeId::kFixedSizeList) return {row * type.size, (row + 1) * type.size};
  const bool is_large = type.id == TypeId::kLargeList || type.id == TypeId::kLargeListView;
  const auto load = [&](const Buffer& buffer, uint64_t index) -> uint64_t {
    return is_large ? buffer.As<uint64_t>()[index] : buffer.As<uint32_t>()[index];
  };
  const uint64_t begin = load(list.values, row);
  return {begin, list.data.empty() ? load(list.values, row + 1) : begin + load(list.data[0], row)};
}

}  // namespace wimble
