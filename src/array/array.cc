#include "array/array.h"

#include <algorithm>
#include <cassert>

namespace wimble {
namespace {

Buffer SliceBits(const Buffer& bits, uint64_t begin, uint64_t count, Memory& memory) {
  if (begin % 8 == 0) return bits.Slice(begin / 8, CeilDiv(count, 8));
  Bitmap shifted(memory);
  shifted.Append(bits.data(), begin, count);
  return shifted.Finish();
}

std::vector<Array> SliceRuns(const Array& array, uint64_t begin, uint64_t count, Memory& memory) {
  const Array& ends = array.children[0];
  return VisitUnsigned(ends.type->width(), [&]<class End>(End) {
    const End* all = ends.values.As<End>();
    const End* first = std::upper_bound(all, all + ends.length, begin);
    const End* last = std::lower_bound(first, all + ends.length, begin + count);
    const uint64_t runs = count == 0 ? 0 : last - first + 1;
    Vec<End> shifted(memory, runs);
    for (uint64_t i = 0; i < runs; ++i) shifted[i] = std::min<uint64_t>(first[i] - begin, count);
    return std::vector<Array>{{.type = ends.type, .length = runs, .values = shifted.Finish()},
                              Slice(array.children[1], first - all, runs, memory)};
  });
}

}  // namespace

uint64_t Array::CountNulls() const {
  if (type->id == TypeId::kNull) return length;
  return validity.empty() ? 0 : length - CountSetBits(validity.data(), length);
}

Validity Array::CopyValidity(Memory& memory) const {
  if (type->id == TypeId::kNull) return Bitmap(memory, length, false);
  if (validity.empty()) return std::nullopt;
  return Bitmap(memory, validity.data(), length);
}

std::string_view Array::BytesAt(uint64_t row) const {
  return VisitBytes(*this, [&](const auto& at) { return at(row); });
}

uint64_t Array::size_bytes() const {
  uint64_t size = validity.size() + values.size();
  for (const Buffer& buffer : data) size += buffer.size();
  for (const Array& child : children) size += child.size_bytes();
  return size;
}

Array Slice(const Array& array, uint64_t begin, uint64_t count, Memory& memory) {
  assert(begin <= array.length && count <= array.length - begin);
  if (count == array.length) return array;
  Array slice = array;
  slice.length = count;
  if (!array.validity.empty()) slice.validity = SliceBits(array.validity, begin, count, memory);
  const size_t width = array.type->width();
  switch (array.type->shape()) {
    case Shape::kNull:
      break;
    case Shape::kBits:
      slice.values = SliceBits(array.values, begin, count, memory);
      break;
    case Shape::kListView:
      slice.data[0] = array.data[0].Slice(begin * width, count * width);
      [[fallthrough]];
    case Shape::kFixed:
    case Shape::kTextView:
    case Shape::kDictionary:
      slice.values = array.values.Slice(begin * width, count * width);
      break;
    case Shape::kText:
    case Shape::kList:
      slice.values = array.values.Slice(begin * width, (count + 1) * width);
      break;
    case Shape::kFixedList:
      slice.children[0] =
          Slice(array.children[0], begin * array.type->size, count * array.type->size, memory);
      break;
    case Shape::kStruct:
      for (Array& child : slice.children) child = Slice(child, begin, count, memory);
      break;
    case Shape::kRunEnd:
      slice.children = SliceRuns(array, begin, count, memory);
      break;
  }
  return slice;
}

void LeaveBudget(const Array& array) {
  array.validity.LeaveBudget();
  array.values.LeaveBudget();
  for (const Buffer& buffer : array.data) buffer.LeaveBudget();
  for (const Array& child : array.children) LeaveBudget(child);
}

Array StructField(const Array& parent, size_t index, Memory& memory) {
  Array field = parent.children[index];
  if (parent.validity.empty() || field.type->id == TypeId::kNull) return field;
  Bitmap valid(memory, parent.validity.data(), parent.length);
  if (const Validity own = field.CopyValidity(memory)) valid.And(*own);
  field.validity = valid.Finish();
  return field;
}

}  // namespace wimble
