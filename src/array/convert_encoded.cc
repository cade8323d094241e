// Conversions to and from dictionaries and run-end arrays.

#include <algorithm>
#include <array>
#include <limits>

#include "array/builder.h"
#include "array/convert.h"
#include "array/converter.h"
#include "array/distinct_values.h"
#include "array/offsets.h"
#include "array/row_bytes.h"
#include "kernels/values.h"

namespace wimble {
namespace {

// Rows are picked by 32-bit numbers, and one more may be added for nulls.
void CheckPickable(const Array& values) {
  if (values.length >= std::numeric_limits<uint32_t>::max()) {
    throw CapacityError("{} values are too many for one dictionary or run-end array",
                        values.length);
  }
}

Buffer ResizeUnsigned(size_t width, const void* values, uint64_t count, size_t out_width,
                      Memory& memory) {
  Buffer resized = memory.Allocate(count * out_width);
  Kernels<ValueKernels>().resize({NumberKind::kUnsigned, static_cast<uint8_t>(width)}, values,
                                 count, out_width, resized.Mutable());
  return resized;
}

Buffer ValuesAtWidth(const Array& array, size_t width, Memory& memory) {
  if (array.type->width() == width) return array.values;
  return ResizeUnsigned(array.type->width(), array.values.data(), array.length, width, memory);
}

// A null index must not bring along the value that it happens to name, which may be large.
void AppendIndexed(const Array& array, const Array& values, Builder& out) {
  Memory& memory = out.memory();
  Vec<uint32_t> picks(memory, array.length);
  Kernels<ValueKernels>().to_picks(array.type->width(), array.values.data(), array.length,
                                   std::max<uint64_t>(values.length, 1), picks.data());
  const Validity valid = array.CopyValidity(memory);
  if (!valid) return out.AppendPicked(values, picks);
  if (values.length <= array.length) {
    const auto extended = MakeBuilder(values.type, memory);
    extended->Append(values);
    extended->AppendNulls(1);
    valid->ForEach(false, [&](uint64_t row) { picks[row] = values.length; });
    return out.AppendPicked(extended->Finish(), picks);
  }
  const auto append_until = [&](uint64_t row) {
    out.AppendPicked(values, {picks.data() + out.length(), picks.data() + row});
  };
  valid->ForEach(false, [&](uint64_t row) {
    append_until(row);
    out.AppendBlanks(1);
  });
  append_until(array.length);
  out.ApplyValidity(valid);
}

void AppendRuns(const Array& ends, const Array& values, Builder& out) {
  std::array<uint32_t, 4096> picks;
  size_t count = 0;
  VisitUnsigned(ends.type->width(), [&]<class End>(End) {
    uint64_t row = 0;
    for (uint32_t run = 0; run < ends.length; ++run) {
      for (const uint64_t end = ends.values.As<End>()[run]; row < end;) {
        const size_t taken = std::min<uint64_t>(end - row, picks.size() - count);
        std::fill_n(picks.data() + count, taken, run);
        row += taken;
        count += taken;
        if (count == picks.size())
          out.AppendPicked(values, {picks.data(), std::exchange(count, 0)});
      }
    }
  });
  out.AppendPicked(values, {picks.data(), count});
}

// The first row of each run of equal values in a plain array.
Vec<uint32_t> FindRunStarts(const Array& array, Memory& memory) {
  Vec<uint32_t> starts(memory);
  if (array.length != 0) starts.Push(0);
  const auto split_where = [&](const auto& differs_from_previous) {
    for (uint64_t row = 1; row < array.length; ++row) {
      const bool valid = array.IsValid(row);
      if (valid != array.IsValid(row - 1) || (valid && differs_from_previous(row)))
        starts.Push(row);
    }
  };
  if (array.type->number() && array.type->width() <= sizeof(uint64_t)) {
    VisitUnsigned(array.type->width(), [&]<class T>(T) {
      const T* values = array.values.As<T>();
      split_where([&](uint64_t row) { return values[row] != values[row - 1]; });
    });
  } else if (array.type->shape() == Shape::kFixed || array.type->is_text()) {
    VisitBytes(array, [&](const auto& at) {
      split_where([&](uint64_t row) { return at(row) != at(row - 1); });
    });
  } else {
    Vec<uint8_t> pair(memory);
    split_where([&](uint64_t row) {
      pair.Resize(0);
      AppendRowBytes(array, row - 1, pair);
      const size_t middle = pair.size();
      AppendRowBytes(array, row, pair);
      return AsText(pair).substr(0, middle) != AsText(pair).substr(middle);
    });
  }
  return starts;
}

}  // namespace

Array Converter::Decode() const {
  const Array& stored = array_.children.back();
  CheckPickable(stored);
  TypePtr type = PlainType(stored.type);
  Array values = Convert(stored, type, memory_);
  if (type->is_text() && to_->is_text()) {
    // A builder changes the layout of text as it goes, but views are cheaper to make just once.
    type = to_;
    if (type->shape() == Shape::kTextView && values.length <= array_.length) {
      values = Convert(values, type, memory_);
    }
  }
  const auto builder = MakeBuilder(type, memory_);
  builder->Reserve(array_.length);
  if (from_.id == TypeId::kDictionary) {
    AppendIndexed(array_, values, *builder);
  } else {
    AppendRuns(array_.children[0], values, *builder);
  }
  return builder->Finish();
}

Array Converter::ToDictionary() const {
  const Int128 most_values = to_->children[0].type->number().value().max() + 1;
  if (from_.id == TypeId::kDictionary && !to_->categories &&
      array_.children[0].length <= most_values) {
    Array result = Outline();
    result.values = ValuesAtWidth(array_, to_->width(), memory_);
    result.children = array_.children;
    ConvertChild(result, 0);
    return result;
  }

  const TypePtr& value_type = to_->children[1].type;
  const TypePtr plain_type = PlainType(value_type);
  DistinctValues distinct(plain_type, memory_);
  std::optional<Array> categories;
  if (to_->categories) {
    categories = Convert(*to_->categories, plain_type, memory_);
    distinct.Add(*categories);
    if (distinct.size() != categories->length) categories.reset();
  }

  Array plain = Converter(array_, plain_type, shown_, memory_).Run();
  Array result{.type = to_, .length = plain.length, .validity = plain.validity};
  if (Validity live = LiveRows(plain)) plain.validity = live->Finish();
  if (plain_type->id == TypeId::kNull) plain.validity = {};
  const Vec<uint32_t> numbers = distinct.Add(plain);
  if (distinct.size() > most_values) {
    throw CapacityError("{} distinct values do not fit one {}", distinct.size(), ToString(*to_));
  }
  // Hidden rows keep their validity and name the first value, if there is one.
  if (distinct.size() == 0) result.validity = Bitmap(memory_, plain.length, false).Finish();
  result.values =
      ResizeUnsigned(sizeof(uint32_t), numbers.data(), numbers.size(), to_->width(), memory_);
  const bool none_new = categories && categories->length == distinct.size();
  result.children = {Convert(none_new ? *categories : distinct.ToArray(), value_type, memory_)};
  return result;
}

Array Converter::ToRunEnd() const {
  const TypePtr& end_type = to_->children[0].type;
  CheckOffsetFits(array_.length, end_type->width());
  Array ends{.type = end_type};
  Array values;
  if (from_.id == TypeId::kRunEnd) {
    ends.values = ValuesAtWidth(array_.children[0], end_type->width(), memory_);
    values = array_.children[1];
  } else {
    CheckPickable(array_);
    const Array plain = Converter(array_, PlainType(to_), shown_, memory_).Run();
    Vec<uint32_t> starts = FindRunStarts(plain, memory_);
    values = Take(plain, starts, memory_);
    starts.Push(plain.length);
    ends.values = ResizeUnsigned(sizeof(uint32_t), starts.data() + 1, values.length,
                                 end_type->width(), memory_);
  }
  ends.length = values.length;
  Array result{.type = to_, .length = array_.length, .children = {ends, values}};
  ConvertChild(result, 1);
  return result;
}

}  // namespace wimble
