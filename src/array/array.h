// Decoded values in Arrow's layouts.
//
//   shape        values                    data         children
//   kNull        -                         -            -
//   kBits        a bit a row               -            -
//   kFixed       a value a row             -            -
//   kText        length + 1 offsets        the text     -
//   kTextView    a StringView a row        any number   -
//   kList        length + 1 offsets        -            the elements
//   kListView    an offset a row           the sizes    the elements
//   kFixedList   -                         -            length x size elements
//   kStruct      -                         -            the fields, each of `length` rows
//   kDictionary  an index a row            -            the dictionary
//   kRunEnd      -                         -            run ends, the last being `length`; values
//
// An Array has no offset of its own: row 0 is the first of each buffer, though the first of a
// text's or a list's offsets may be above 0. Bitmaps are always padded, and numbers are aligned to
// their width or to 8 bytes, whichever is less. Offsets and views are sound even under nulls; other
// values there are arbitrary.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "array/bitmap.h"
#include "array/type.h"
#include "base/buffer.h"
#include "kernels/string_view.h"

namespace wimble {

struct Array {
  TypePtr type;
  uint64_t length = 0;
  Buffer validity;  // Empty if no row is null, and for the null type.
  Buffer values;
  std::vector<Buffer> data;
  std::vector<Array> children;

  // These look at this level alone: not into a dictionary, nor into runs.
  bool IsValid(uint64_t row) const {
    return validity.empty() ? type->id != TypeId::kNull : GetBit(validity.data(), row);
  }
  uint64_t CountNulls() const;
  Validity CopyValidity(Memory& memory) const;

  // For kText, kList and kListView.
  uint64_t OffsetAt(uint64_t row) const {
    return type->width() == 4 ? values.As<uint32_t>()[row] : values.As<uint64_t>()[row];
  }

  // For kText, kTextView and kFixed. Loops should use VisitBytes.
  std::string_view BytesAt(uint64_t row) const;

  // The size of the buffers that it refers to.
  uint64_t size_bytes() const;
};

// Calls `visit(at)`, where `at(row)` is BytesAt(row) with the layout resolved once.
template <class Visit>
decltype(auto) VisitBytes(const Array& array, const Visit& visit) {
  const auto by_offsets = [&]<class Offset>(const Offset* offsets) -> decltype(auto) {
    return visit([offsets, text = array.data[0].As<char>()](uint64_t row) {
      return std::string_view(text + offsets[row], offsets[row + 1] - offsets[row]);
    });
  };
  const size_t width = array.type->width();
  switch (array.type->shape()) {
    case Shape::kText:
      return width == 4 ? by_offsets(array.values.As<uint32_t>())
                        : by_offsets(array.values.As<uint64_t>());
    case Shape::kTextView:
      return visit([views = array.values.As<StringView>(), data = array.data.data()](uint64_t row) {
        const StringView& view = views[row];
        return std::string_view(
            view.is_inline() ? view.inline_text() : data[view.buffer].As<char>() + view.offset,
            view.size);
      });
    default:
      return visit([values = array.values.As<char>(), width](uint64_t row) {
        return std::string_view(values + row * width, width);
      });
  }
}

// Shares the buffers, but for bitmaps and run ends.
Array Slice(const Array& array, uint64_t begin, uint64_t count, Memory& memory);

// Field `index` of a struct array, null wherever the struct is. The field's type must be plain.
Array StructField(const Array& parent, size_t index, Memory& memory);

// Stops counting its buffers against the memory limit.
void LeaveBudget(const Array& array);

// A stream of batches, each a struct array of the schema's type with no null rows.
class BatchReader {
 public:
  virtual ~BatchReader() = default;
  virtual const Schema& schema() const = 0;
  // Returns nothing at the end. Once it has thrown, it throws again.
  virtual std::optional<Array> Next() = 0;
};

}  // namespace wimble
