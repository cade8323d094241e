#include <algorithm>

#include "array/rows.h"
#include "support/arrays.h"

namespace wimble {
namespace {

uint64_t UnsignedAt(const Buffer& buffer, size_t width, uint64_t index) {
  uint64_t value = 0;
  std::memcpy(&value, buffer.data() + index * width, width);
  return value;
}

RowRange ElementRange(const Array& list, uint64_t row) {
  const Type& type = *list.type;
  if (type.shape() == Shape::kFixedList) return {row * type.size, (row + 1) * type.size};
  const uint64_t begin = list.OffsetAt(row);
  if (type.shape() == Shape::kList) return {begin, list.OffsetAt(row + 1)};
  return {begin, begin + UnsignedAt(list.data[0], type.width(), row)};
}

std::string Quote(std::string_view bytes) {
  std::string text = "\"";
  for (const uint8_t byte : bytes) {
    if (byte >= ' ' && byte <= '~' && byte != '"' && byte != '\\') {
      text += static_cast<char>(byte);
    } else {
      text += {'\\', 'x', "0123456789abcdef"[byte / 16], "0123456789abcdef"[byte % 16]};
    }
  }
  return text + '"';
}

std::string PrintFixed(const Type& type, std::string_view bytes) {
  const std::optional<NumberType> number = type.number();
  if (!number) return Quote(bytes);
  const Int128 integer = LoadInteger(*number, bytes.data());
  if (number->is_integer()) {
    const bool fits = bytes.size() <= sizeof integer || LoadAt<Int256>(bytes.data()) == integer;
    return fits ? Format("{}", integer) : Quote(bytes);
  }
  const double value = bytes.size() == 2   ? HalfToFloat(static_cast<uint16_t>(integer))
                       : bytes.size() == 4 ? LoadAt<float>(bytes.data())
                                           : LoadAt<double>(bytes.data());
  return value == value ? Format("{}", value) : Format("nan({:x})", static_cast<uint64_t>(integer));
}

template <class PrintItem>
std::string Join(RowRange items, const PrintItem& print) {
  std::string text;
  for (uint64_t i = items.begin; i < items.end; ++i) {
    text += i == items.begin ? "" : ", ";
    text += print(i);
  }
  return text;
}

uint64_t RunOf(const Array& ends, uint64_t row) {
  return VisitUnsigned(ends.type->width(), [&]<class End>(End) -> uint64_t {
    const End* all = ends.values.As<End>();
    return std::upper_bound(all, all + ends.length, row) - all;
  });
}

bool HasSoundOffsets(const Array& array, uint64_t limit) {
  for (uint64_t row = 0; row < array.length; ++row) {
    if (array.OffsetAt(row) > array.OffsetAt(row + 1)) return false;
  }
  return array.OffsetAt(array.length) <= limit;
}

bool HasSoundRow(const Array& array, uint64_t row) {
  switch (array.type->shape()) {
    case Shape::kTextView: {
      const StringView& view = array.values.As<StringView>()[row];
      if (view.is_inline()) {
        return std::all_of(view.inline_text() + view.size,
                           view.inline_text() + StringView::kMaxInline,
                           [](char byte) { return byte == 0; });
      }
      return view.buffer < array.data.size() &&
             uint64_t{view.offset} + view.size <= array.data[view.buffer].size() &&
             view.prefix == LoadAt<uint32_t>(array.data[view.buffer].data() + view.offset);
    }
    case Shape::kListView:
      return ElementRange(array, row).end <= array.children[0].length;
    case Shape::kDictionary:
      return !array.IsValid(row) ||
             UnsignedAt(array.values, array.type->width(), row) < array.children[0].length;
    default:
      return true;
  }
}

bool HasSoundRuns(const Array& array) {
  const Array& ends = array.children[0];
  uint64_t reached = 0;
  for (uint64_t run = 0; run < ends.length; ++run) {
    const uint64_t end = UnsignedAt(ends.values, ends.type->width(), run);
    if (std::exchange(reached, end) >= end) return false;
  }
  return reached == array.length && ends.length == array.children[1].length &&
         array.validity.empty();
}

// What is wrong at this level, or nothing.
std::string_view FaultOf(const Array& array) {
  const Type& type = *array.type;
  const Shape shape = type.shape();
  const auto holds_bits = [&](const Buffer& bits) {
    return array.length == 0 || (bits.padded() && bits.size() >= CeilDiv(array.length, 8));
  };
  if (!array.validity.empty() && (!holds_bits(array.validity) || shape == Shape::kNull)) {
    return "validity";
  }
  if (shape == Shape::kBits && !holds_bits(array.values)) return "bits";
  const bool has_offsets = shape == Shape::kText || shape == Shape::kList;
  if (array.values.size() < (array.length + (has_offsets ? 1 : 0)) * type.width()) return "size";
  if (type.width() != 0 && type.id != TypeId::kFixedSizeBinary &&
      reinterpret_cast<uintptr_t>(array.values.data()) % std::min<size_t>(type.width(), 8) != 0) {
    return "alignment";
  }
  const size_t skipped = shape == Shape::kDictionary ? 1 : 0;
  if (array.children.size() + skipped != type.children.size()) return "child count";
  for (size_t i = 0; i < array.children.size(); ++i) {
    const Array& child = array.children[i];
    if (!SameType(*child.type, *type.children[i + skipped].type)) return "child type";
    if (shape == Shape::kStruct && child.length != array.length) return "field length";
    if (shape == Shape::kFixedList && child.length != array.length * type.size) return "elements";
  }
  if (shape == Shape::kText && !HasSoundOffsets(array, array.data.at(0).size())) return "offsets";
  if (shape == Shape::kList && !HasSoundOffsets(array, array.children[0].length)) return "offsets";
  if (shape == Shape::kRunEnd && !HasSoundRuns(array)) return "run ends";
  for (uint64_t row = 0; row < array.length && type.width() != 0; ++row) {
    if (!HasSoundRow(array, row)) return "view or index";
  }
  return {};
}

}  // namespace

std::string PrintRow(const Array& array, uint64_t row) {
  if (!array.IsValid(row)) return "null";
  const std::vector<Array>& children = array.children;
  switch (array.type->shape()) {
    case Shape::kBits:
      return GetBit(array.values.data(), row) ? "true" : "false";
    case Shape::kFixed:
      return PrintFixed(*array.type, array.BytesAt(row));
    case Shape::kText:
    case Shape::kTextView:
      return Quote(array.BytesAt(row));
    case Shape::kStruct:
      return '{' +
             Join({0, children.size()}, [&](size_t i) { return PrintRow(children[i], row); }) + '}';
    case Shape::kDictionary:
      return PrintRow(children[0], UnsignedAt(array.values, array.type->width(), row));
    case Shape::kRunEnd:
      return PrintRow(children[1], RunOf(children[0], row));
    default:
      return '[' +
             Join(ElementRange(array, row), [&](uint64_t i) { return PrintRow(children[0], i); }) +
             ']';
  }
}

std::vector<std::string> PrintRows(const Array& array) {
  std::vector<std::string> rows;
  for (uint64_t row = 0; row < array.length; ++row) rows.push_back(PrintRow(array, row));
  return rows;
}

std::string Print(const Array& array) {
  return '[' + Join({0, array.length}, [&](uint64_t row) { return PrintRow(array, row); }) + ']';
}

testing::AssertionResult SameRows(const Array& actual, const Array& expected) {
  if (actual.length != expected.length) {
    return testing::AssertionFailure() << actual.length << " rows, not " << expected.length;
  }
  for (uint64_t row = 0; row < actual.length; ++row) {
    const std::string got = PrintRow(actual, row);
    const std::string wanted = PrintRow(expected, row);
    if (got != wanted) {
      return testing::AssertionFailure() << "row " << row << " of " << ToString(*actual.type)
                                         << " is " << got << ", not " << wanted;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult IsSound(const Array& array) {
  for (const Array& child : array.children) {
    if (testing::AssertionResult result = IsSound(child); !result) return result;
  }
  const std::string_view fault = FaultOf(array);
  if (fault.empty()) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "bad " << fault << " in " << ToString(*array.type);
}

}  // namespace wimble
