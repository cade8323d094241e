// Conversions of texts and fixed-width values.

#include <algorithm>
#include <limits>

#include "array/builder.h"
#include "array/converter.h"
#include "array/offsets.h"
#include "kernels/text.h"
#include "kernels/values.h"

namespace wimble {
namespace {

// Fixed-size binaries, given offsets into their own bytes.
Array WithOffsets(const Array& fixed, Memory& memory) {
  const size_t width = fixed.type->width();
  Vec<uint64_t> offsets(memory, fixed.length + 1);
  for (uint64_t row = 0; row <= fixed.length; ++row) offsets[row] = row * width;
  return {MakeType(TypeId::kLargeBinary),
          fixed.length,
          fixed.validity,
          offsets.Finish(),
          {fixed.values}};
}

// Views of `count` strings, whose offsets run from 0 to text.size().
Buffer MakeViews(const Buffer& text, const uint32_t* offsets, uint64_t count, Memory& memory) {
  // The kernel reads a whole view's worth from each offset. Strings too near the end of unpadded
  // text for that are all short.
  const auto has_room = [&](uint32_t offset) {
    return text.padded() || text.size() - offset >= StringView::kMaxInline;
  };
  const uint64_t roomy = std::partition_point(offsets, offsets + count, has_room) - offsets;
  Vec<StringView> views(memory, count);
  Kernels<TextKernels>().make_views(text.data(), offsets, roomy, 0, 0, views.data());
  for (uint64_t row = roomy; row < count; ++row) {
    views[row] = {.size = offsets[row + 1] - offsets[row]};
    CopyBytes(views[row].inline_text(), text.data() + offsets[row], views[row].size);
  }
  return views.Finish();
}

// Copies `count` integers of `width` bytes, which lie so many bytes apart on each side.
void CopyStrided(size_t width, uint64_t count, const uint8_t* from, size_t from_stride, uint8_t* to,
                 size_t to_stride) {
  VisitUnsigned(width, [&]<class T>(T) {
    for (uint64_t i = 0; i < count; ++i) {
      StoreAt(to + i * to_stride, LoadAt<T>(from + i * from_stride));
    }
  });
}

}  // namespace

Array Converter::ToFixed() const {
  if (from_.is_text()) return TextToFixed();
  if (from_.shape() != Shape::kFixed) return PartsToFixed();
  Array result = Outline();
  if (from_.width() == to_->width()) {
    result.values = array_.values;
  } else {
    result.values = memory_.Allocate(array_.length * to_->width());
    Kernels<ValueKernels>().resize(from_.number().value(), array_.values.data(), array_.length,
                                   to_->width(), result.values.Mutable());
  }
  return result;
}

Array Converter::TextToFixed() const {
  const size_t width = to_->size;
  Array result = Outline();
  VisitBytes(array_, [&](const auto& at) {
    bool all_fit = true;
    for (uint64_t row = 0; row < array_.length; ++row) all_fit &= at(row).size() == width;
    if (!all_fit) {
      CheckSizes([&](uint64_t row) { return at(row).size(); });
    } else if (from_.shape() == Shape::kText) {
      result.values = array_.data[0].Slice(array_.OffsetAt(0), array_.length * width);
      return;
    }
    result.values = memory_.AllocateZeroed(CheckedMultiply(array_.length, width));
    for (uint64_t row = 0; row < array_.length; ++row) {
      const std::string_view value = at(row);
      if (value.size() == width)
        CopyBytes(result.values.Mutable() + row * width, value.data(), width);
    }
  });
  return result;
}

Array Converter::ToText() const {
  if (from_.shape() == Shape::kFixed) {
    return Converter(WithOffsets(array_, memory_), to_, shown_, memory_).Run();
  }
  if (from_.shape() == Shape::kText) {
    const uint64_t first = array_.OffsetAt(0);
    const Buffer text = array_.data[0].Slice(first, array_.OffsetAt(array_.length) - first);
    Array result = Outline();
    result.data = {text};
    if (to_->shape() == Shape::kText) {
      result.values = RebasedOffsets(array_, to_->width(), memory_);
      return result;
    }
    if (text.size() <= std::numeric_limits<int32_t>::max()) {
      const Buffer offsets = RebasedOffsets(array_, sizeof(uint32_t), memory_);
      result.values = MakeViews(text, offsets.As<uint32_t>(), array_.length, memory_);
      return result;
    }
  }
  return Concatenate(to_, {&array_, 1}, memory_);
}

Array Converter::PartsToFixed() const {
  for (const Array& part : array_.children) {
    Validity whole = part.CopyValidity(memory_);
    if (!whole) continue;
    if (const Validity shown = ShownInChild(array_, part.length)) whole->OrNot(*shown);
    if (whole->Count() != part.length) {
      throw InvalidArgumentError("a value with a null part is not a {}", ToString(*to_));
    }
  }
  Array result = Outline();
  if (from_.id == TypeId::kFixedSizeList) {
    result.values = array_.children[0].values;
    return result;
  }
  result.values = memory_.Allocate(array_.length * to_->width());
  uint8_t* to = result.values.Mutable();
  for (const Array& part : array_.children) {
    const size_t width = part.type->width();
    CopyStrided(width, array_.length, part.values.data(), width, to, to_->width());
    to += width;
  }
  return result;
}

Array Converter::FixedToParts() const {
  Array result = Outline();
  if (to_->id == TypeId::kFixedSizeList) {
    result.children = {{to_->children[0].type, array_.length * to_->size, {}, array_.values}};
    return result;
  }
  const uint8_t* from = array_.values.data();
  for (const Field& part : to_->children) {
    const size_t width = part.type->width();
    const Buffer values = memory_.Allocate(array_.length * width);
    CopyStrided(width, array_.length, from, from_.width(), values.Mutable(), width);
    result.children.push_back({part.type, array_.length, {}, values});
    from += width;
  }
  return result;
}

}  // namespace wimble
