// Small arrays, random arrays, and their comparison. None of it uses the builders or Convert, so it
// can check them.
//
//   const Array names = TextArray({"a", std::nullopt, "c"});
//   EXPECT_EQ(Print(names), R"(["a", null, "c"])");
//   EXPECT_TRUE(SameRows(read, written));
#pragma once

#include <gtest/gtest.h>

#include <optional>
#include <random>
#include <string>
#include <vector>

#include "array/array.h"
#include "array/arrow_format.h"

namespace wimble {

// Without a limit, and shared by all tests.
Memory& TestMemory();

template <class T>
Buffer BufferOf(const std::vector<T>& values) {
  return TestMemory().Copy(
      {reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)});
}
Buffer BitsOf(const std::vector<bool>& bits);
// The values as integers of `width` bytes.
Buffer IntegersOf(const std::vector<int64_t>& values, size_t width);

// Makes null the rows for which `valid` is false, leaving their values beneath.
Array WithValidity(Array array, const std::vector<bool>& valid);

template <class T>
std::vector<bool> Presence(const std::vector<std::optional<T>>& rows) {
  std::vector<bool> present;
  for (const auto& row : rows) present.push_back(row.has_value());
  return present;
}

// `type` may be any that is stored as T, such as a date.
template <class T>
Array NumberArray(const std::vector<std::optional<T>>& rows, TypePtr type = nullptr) {
  std::vector<T> values;
  for (const auto& row : rows) values.push_back(row.value_or(T{}));
  if (!type) type = MakeNumberType(kNumberTypeOf<T>);
  return WithValidity({type, rows.size(), {}, BufferOf(values)}, Presence(rows));
}
Array BoolArray(const std::vector<std::optional<bool>>& rows);
// Of any layout of string or binary.
Array TextArray(const std::vector<std::optional<std::string>>& rows, TypeId id = TypeId::kString);
// Of kList or kLargeList.
Array ListArray(const std::vector<int64_t>& offsets, Array elements, TypeId id = TypeId::kList);
Array StructArray(const std::vector<std::pair<std::string, Array>>& fields);
Array DictionaryArray(Array indices, Array values, bool ordered = false);

using Random = std::mt19937_64;

struct TypeChoices {
  int max_depth = 3;
  bool plain = false;  // No dictionaries, run-end arrays or list views.
};
// Any type at all. Run ends and indices are wide enough for 10,000 rows of it.
TypePtr RandomType(Random& random, TypeChoices choices = {});

// Valid Arrow, but awkward: nulls at every level with values beneath them, offsets that start above
// 0, views that overlap, unused dictionary values, extreme numbers, NaNs and repeats.
Array RandomArray(Random& random, const TypePtr& type, uint64_t length, bool nullable = true);

// The same for any layout of the same values. Whatever is stored as an integer prints as one.
std::string PrintRow(const Array& array, uint64_t row);
std::vector<std::string> PrintRows(const Array& array);
std::string Print(const Array& array);

// Whether the rows print the same, whatever the types. A failure names the first that does not.
testing::AssertionResult SameRows(const Array& actual, const Array& expected);

// Whether the array keeps the rules of array.h, at every depth.
testing::AssertionResult IsSound(const Array& array);

}  // namespace wimble
