#include "array/weight.h"

#include <algorithm>
#include <bit>

namespace wimble {
namespace {

// Compressing a value takes working memory for a 32-bit code, however narrow the value is.
constexpr uint64_t kMinNumberWeight = 4;
constexpr uint64_t kOffsetWeight = 8;

// The first row from `row` on, and before `end`, whose bit is `value`; or else `end`.
uint64_t FindBit(const uint8_t* bits, uint64_t row, uint64_t end, bool value) {
  for (; row < end; row += 64 - row % 8) {
    const auto word = LoadAt<uint64_t>(bits + row / 8);
    const uint64_t found = (value ? word : ~word) >> (row % 8);
    if (found != 0) return std::min<uint64_t>(row + std::countr_zero(found), end);
  }
  return end;
}

uint64_t UnsignedAt(const Buffer& values, size_t width, uint64_t row) {
  return VisitUnsigned(width, [&]<class T>(T) -> uint64_t { return values.As<T>()[row]; });
}

uint64_t ElementsWeight(const Array& list, RowRange elements) {
  const Array& child = list.children[0];
  return elements.size() * RowWeight(*child.type) + ExtraWeight(child, elements);
}

uint64_t DictionaryWeight(const Array& array, RowRange rows) {
  const Array& values = array.children[0];
  const auto sum = [&](const auto& weight_of) {
    return VisitUnsigned(array.type->width(), [&]<class Index>(Index) {
      const Index* indices = array.values.As<Index>();
      uint64_t weight = 0;
      for (uint64_t row = rows.begin; row < rows.end; ++row) weight += weight_of(indices[row]);
      return weight;
    });
  };
  if (values.type->is_text() && values.validity.empty()) {
    return VisitBytes(values, [&](const auto at) {
      return sum([at](uint64_t index) { return at(index).size(); });
    });
  }
  return sum([&](uint64_t index) { return ExtraWeight(values, {index, index + 1}); });
}

uint64_t RunsWeight(const Array& array, RowRange rows) {
  const Array& ends = array.children[0];
  return VisitUnsigned(ends.type->width(), [&]<class End>(End) {
    const End* all = ends.values.As<End>();
    uint64_t weight = 0;
    uint64_t run = std::upper_bound(all, all + ends.length, rows.begin) - all;
    for (uint64_t row = rows.begin; row < rows.end; row = all[run++]) {
      weight += (std::min<uint64_t>(all[run], rows.end) - row) *
                ExtraWeight(array.children[1], {run, run + 1});
    }
    return weight;
  });
}

uint64_t ValidRowsWeight(const Array& array, RowRange rows) {
  const Type& type = *array.type;
  uint64_t weight = 0;
  switch (type.shape()) {
    case Shape::kText:
      return array.OffsetAt(rows.end) - array.OffsetAt(rows.begin);
    case Shape::kTextView:
      for (const StringView& view :
           std::span(array.values.As<StringView>() + rows.begin, rows.size())) {
        weight += view.size;
      }
      return weight;
    case Shape::kList:
      return ElementsWeight(array, {array.OffsetAt(rows.begin), array.OffsetAt(rows.end)});
    case Shape::kListView:
      for (uint64_t row = rows.begin; row < rows.end; ++row) {
        const uint64_t size = UnsignedAt(array.data[0], type.width(), row);
        weight += ElementsWeight(array, {array.OffsetAt(row), array.OffsetAt(row) + size});
      }
      return weight;
    case Shape::kFixedList:
      return ExtraWeight(array.children[0], {rows.begin * type.size, rows.end * type.size});
    case Shape::kDictionary:
      return DictionaryWeight(array, rows);
    case Shape::kRunEnd:
      return RunsWeight(array, rows);
    default:
      for (const Array& field : array.children) weight += ExtraWeight(field, rows);
      return weight;
  }
}

}  // namespace

uint64_t RowWeight(const Type& type) {
  uint64_t weight = 1;
  switch (type.shape()) {
    case Shape::kNull:
    case Shape::kBits:
      return weight;
    case Shape::kFixed:
      return std::max<uint64_t>(type.width(), kMinNumberWeight);
    case Shape::kFixedList:
      return weight + type.size * RowWeight(*type.children[0].type);
    case Shape::kStruct:
      for (const Field& field : type.children) weight += RowWeight(*field.type);
      return weight;
    case Shape::kDictionary:
    case Shape::kRunEnd:
      return RowWeight(*type.children[1].type);
    default:
      return kOffsetWeight;
  }
}

bool WeightVaries(const Type& type) {
  const Shape shape = type.shape();
  return type.is_text() || shape == Shape::kList || shape == Shape::kListView ||
         std::any_of(type.children.begin(), type.children.end(),
                     [](const Field& child) { return WeightVaries(*child.type); });
}

uint64_t ExtraWeight(const Array& array, RowRange rows) {
  if (rows.empty() || !WeightVaries(*array.type)) return 0;
  return SumOverValid(array, rows, [&](RowRange valid) { return ValidRowsWeight(array, valid); });
}

uint64_t SumOverValid(const Array& array, RowRange rows, FunctionRef<uint64_t(RowRange)> measure) {
  if (array.validity.empty()) return measure(rows);
  uint64_t sum = 0;
  for (uint64_t row = rows.begin; row < rows.end;) {
    const uint64_t begin = FindBit(array.validity.data(), row, rows.end, true);
    row = FindBit(array.validity.data(), begin, rows.end, false);
    if (begin != row) sum += measure({begin, row});
  }
  return sum;
}

}  // namespace wimble
