#include "write/canonical.h"

#include <algorithm>
#include <array>
#include <deque>
#include <limits>

#include "array/convert.h"
#include "array/converter.h"
#include "array/utf8.h"
#include "base/function_ref.h"
#include "kernels/encoding.h"
#include "kernels/values.h"

namespace wimble {
namespace {

constexpr uint64_t kMaxOffset = std::numeric_limits<int32_t>::max();

uint64_t RowCount(std::span<const ArrayPart> parts) {
  uint64_t count = 0;
  for (const ArrayPart& part : parts) count += part.rows.size();
  return count;
}

bool IsCoded(const Type& type) {
  return type.shape() == Shape::kDictionary || type.shape() == Shape::kRunEnd;
}

// Whether the rows of a dictionary or run-end array should be looked up one by one. Decoding is
// faster for all but a few rows, but it also copies what lies beneath nulls, which has no bound.
bool NeedsLookUp(const ArrayPart& part, bool some_hidden) {
  constexpr uint64_t kFewRows = 16;
  if (!IsCoded(*part.array->type)) return false;
  const Array& values = part.array->children.back();
  if (values.length == 0) return false;
  return part.rows.size() < kFewRows || !values.children.empty() ||
         (values.type->is_text() && (some_hidden || !values.validity.empty()));
}

// Adds, for each row of a dictionary or run-end array, the value that it stands for.
void LookUp(const ArrayPart& part, Vec<ArrayPart>& out) {
  const Array& array = *part.array;
  const auto add = [&](uint64_t value) { out.Push({&array.children.back(), {value, value + 1}}); };
  const bool has_runs = array.type->shape() == Shape::kRunEnd;
  const Array& codes = has_runs ? array.children[0] : array;
  VisitUnsigned(codes.type->width(), [&]<class Code>(Code) {
    const Code* all = codes.values.As<Code>();
    uint64_t run = has_runs ? std::upper_bound(all, all + codes.length, part.rows.begin) - all : 0;
    for (uint64_t row = part.rows.begin; row < part.rows.end; ++row) {
      if (has_runs) {
        while (all[run] <= row) ++run;
        add(run);
      } else {
        add(array.IsValid(row) ? all[row] : 0);
      }
    }
  });
}

// The type that `from` must be converted to before it can be gathered, if any.
TypePtr GatherableType(const TypePtr& from, const TypePtr& stored) {
  if (IsCoded(*from)) return PlainType(from);
  return from->shape() == Shape::kFixed && !stored->children.empty() ? stored : nullptr;
}

// `width` may be a std::integral_constant.
void RepeatValid(auto width, const Bitmap& present, uint64_t first_valid, uint8_t* values) {
  present.ForEach(false, [&](uint64_t row) {
    const uint64_t source = row < first_valid ? first_valid : row - 1;
    std::memcpy(values + row * width, values + source * width, width);
  });
}

// Whether signed integers of four words would fit in two.
bool FitHalfWidth(const int64_t* words, size_t count) {
  for (size_t row = 0; row < count; ++row, words += 4) {
    if (words[2] != words[1] >> 63 || words[3] != words[1] >> 63) return false;
  }
  return true;
}

// Copies the strings of views to `out`, which is padded. Short and long ones mix unpredictably, so
// wherever the source has room, all take the same fixed-size copy.
void CopyViews(const ArrayPart& part, const uint32_t* offsets, uint8_t* out) {
  constexpr size_t kCopySize = 48;
  const Array& array = *part.array;
  const StringView* views = array.values.As<StringView>() + part.rows.begin;
  for (uint64_t i = 0; i < part.rows.size(); ++i) {
    const uint32_t size = offsets[i + 1] - offsets[i];
    const uint64_t is_long = 0 - uint64_t{size > StringView::kMaxInline};
    const auto choose = [&](uint64_t if_long, uint64_t if_inline) {
      return (if_long & is_long) | (if_inline & ~is_long);
    };
    const std::array<const Buffer*, 2> homes{array.data.data() + choose(views[i].buffer, 0),
                                             &array.values};
    const Buffer& home = *homes[is_long + 1];
    const uint64_t at = choose(views[i].offset, (part.rows.begin + i) * sizeof(StringView) + 4);
    if (size <= kCopySize && at + kCopySize <= home.size()) [[likely]] {
      std::memcpy(out + offsets[i], home.data() + at, kCopySize);
    } else {
      CopyBytes(out + offsets[i], home.data() + at, size);
    }
  }
}

// Gathers one level of an array, given which of its rows are present.
class Gatherer {
 public:
  Gatherer(const Field& stored, std::span<const ArrayPart> parts, const Validity& visible,
           Memory& memory)
      : parts_(parts),
        present_(PresentRows(parts, stored.nullable, visible, memory)),
        result_{.type = stored.type, .length = RowCount(parts)},
        memory_(memory) {
    if (present_ && stored.nullable && stored.type->id != TypeId::kNull) {
      result_.validity = Bitmap(memory, present_->data(), present_->size()).Finish();
    }
  }

  Array Run() && {
    const Type& type = *result_.type;
    if (type.id == TypeId::kBool) {
      GatherBits();
    } else if (type.shape() == Shape::kFixed) {
      GatherNumbers();
    } else if (type.is_text()) {
      GatherText();
    } else if (type.shape() == Shape::kList) {
      GatherLists();
    } else if (type.id != TypeId::kNull) {
      GatherChildren();
    }
    return std::move(result_);
  }

 private:
  void GatherBits() {
    Bitmap bits(memory_);
    for (const auto& [array, rows] : parts_) {
      bits.Append(array->values.data(), rows.begin, rows.size());
    }
    if (present_) bits.And(*present_);
    result_.values = bits.Finish();
  }

  void GatherNumbers() {
    if (parts_.empty()) return;
    const TypePtr& source = parts_[0].array->type;
    const size_t width = source->width();
    if (parts_.size() == 1 && !present_) {
      result_.values =
          parts_[0].array->values.Slice(parts_[0].rows.begin * width, result_.length * width);
    } else {
      result_.values = memory_.Allocate(result_.length * width);
      uint8_t* out = result_.values.Mutable();
      for (const auto& [array, rows] : parts_) {
        CopyBytes(out, array->values.data() + rows.begin * width, rows.size() * width);
        out += rows.size() * width;
      }
      if (present_) FillNulls(width);
    }
    if (source->is_decimal()) NarrowDecimals(source);
  }

  void NarrowDecimals(const TypePtr& source) {
    result_.type = source;
    const size_t width = source->width();
    if (width <= sizeof(int64_t)) return;
    Vec<int64_t> narrow(memory_, result_.length);
    if (Kernels<EncodingKernels>().narrow(width, result_.values.data(), narrow.size(),
                                          narrow.data())) {
      result_.type = MakeDecimalType(TypeId::kDecimal64, source->precision, source->scale);
      result_.values = narrow.Finish();
    } else if (width == sizeof(Int256) &&
               FitHalfWidth(result_.values.As<int64_t>(), result_.length)) {
      Buffer halves = memory_.Allocate(result_.length * sizeof(Int128));
      Kernels<ValueKernels>().resize(*source->number(), result_.values.data(), result_.length,
                                     sizeof(Int128), halves.Mutable());
      result_.type = MakeDecimalType(TypeId::kDecimal128, source->precision, source->scale);
      result_.values = std::move(halves);
    }
  }

  void FillNulls(size_t width) {
    uint8_t* values = result_.values.Mutable();
    uint64_t first_valid = 0;
    while (first_valid < result_.length && !(*present_)[first_valid]) ++first_valid;
    if (first_valid == result_.length) {
      std::memset(values, 0, result_.values.size());
    } else if (width > sizeof(uint64_t) || !std::has_single_bit(width)) {
      RepeatValid(width, *present_, first_valid, values);
    } else {
      VisitUnsigned(width, [&]<class T>(T) {
        RepeatValid(std::integral_constant<size_t, sizeof(T)>(), *present_, first_valid, values);
      });
    }
  }

  // Sets the result's offsets from the sizes of the parts' rows.
  const uint32_t* GatherOffsets(std::string_view unit) {
    result_.values = memory_.AllocateArray<uint32_t>(result_.length + 1);
    uint32_t* const offsets = result_.values.Mutable<uint32_t>();
    uint32_t* sizes = offsets + 1;
    for (const auto& [array, rows] : parts_) {
      const auto measure = [sizes, range = rows](const auto size_of) {
        for (uint64_t i = 0; i < range.size(); ++i) {
          sizes[i] = std::min<uint64_t>(size_of(range.begin + i), ~uint32_t{0});
        }
      };
      const Type& type = *array->type;
      if (type.shape() == Shape::kTextView) {
        measure([views = array->values.As<StringView>()](uint64_t row) { return views[row].size; });
      } else if (type.shape() == Shape::kFixed || type.shape() == Shape::kFixedList) {
        std::fill_n(sizes, rows.size(), type.size);
      } else if (type.shape() == Shape::kListView) {
        measure([list = array](uint64_t row) { return ElementsOf(*list, row).size(); });
      } else if (type.width() == sizeof(uint32_t)) {
        measure(
            [at = array->values.As<uint32_t>()](uint64_t row) { return at[row + 1] - at[row]; });
      } else {
        measure(
            [at = array->values.As<uint64_t>()](uint64_t row) { return at[row + 1] - at[row]; });
      }
      sizes += rows.size();
    }
    if (present_) present_->ForEach(false, [&](uint64_t row) { offsets[row + 1] = 0; });
    offsets[0] = 0;
    uint64_t end = 0;
    for (uint64_t row = 1; row <= result_.length; ++row) offsets[row] = end += offsets[row];
    if (end > kMaxOffset) throw LimitError("a row may hold at most {} {}", kMaxOffset, unit);
    return offsets;
  }

  // Calls `visit(array, range)` with the bytes or elements that the result keeps, in order.
  void ForEachKeptRange(const uint32_t* offsets,
                        FunctionRef<void(const Array&, RowRange)> visit) const {
    for (const auto& [array, rows] : parts_) {
      const Shape shape = array->type->shape();
      if (shape == Shape::kListView) {
        ForEachKeptView({array, rows}, offsets, visit);
        offsets += rows.size();
        continue;
      }
      const auto start = [&, source = array](uint64_t row) {
        const bool fixed = shape == Shape::kFixed || shape == Shape::kFixedList;
        return fixed ? row * source->type->size : source->OffsetAt(row);
      };
      RowRange kept{start(rows.begin), start(rows.end)};
      if (kept.size() != offsets[rows.size()] - offsets[0]) {
        for (uint64_t i = 0; i < rows.size(); ++i) {
          const RowRange own{start(rows.begin + i), start(rows.begin + i + 1)};
          if (own.size() == offsets[i + 1] - offsets[i]) continue;
          if (kept.begin != own.begin) visit(*array, {kept.begin, own.begin});
          kept.begin = own.end;
        }
      }
      if (!kept.empty()) visit(*array, kept);
      offsets += rows.size();
    }
  }

  static void ForEachKeptView(const ArrayPart& part, const uint32_t* offsets,
                              FunctionRef<void(const Array&, RowRange)> visit) {
    RowRange kept{};
    for (uint64_t i = 0; i < part.rows.size(); ++i) {
      if (offsets[i + 1] == offsets[i]) continue;
      const RowRange own = ElementsOf(*part.array, part.rows.begin + i);
      if (own.begin != kept.end) {
        if (!kept.empty()) visit(*part.array, kept);
        kept.begin = own.begin;
      }
      kept.end = own.end;
    }
    if (!kept.empty()) visit(*part.array, kept);
  }

  void GatherText() {
    const bool utf8 = result_.type->is_utf8();
    result_.type = MakeType(utf8 ? TypeId::kString : TypeId::kBinary);
    const uint32_t* offsets = GatherOffsets("bytes of text");
    const bool views = !parts_.empty() && parts_[0].array->type->shape() == Shape::kTextView;
    result_.data = {views ? JoinViews(offsets) : JoinRanges(offsets)};
    if (utf8 && !IsUtf8(result_.data[0].bytes(), {offsets, result_.length + 1})) {
      throw InvalidArgumentError("a string is not valid UTF-8");
    }
  }

  Buffer JoinViews(const uint32_t* offsets) const {
    const uint64_t size = offsets[result_.length];
    if (result_.length == 1 && size > kMaxCodedText) {
      const StringView& view = parts_[0].array->values.As<StringView>()[parts_[0].rows.begin];
      return parts_[0].array->data[view.buffer].Slice(view.offset, size);
    }
    Buffer text = memory_.Allocate(size);
    for (const ArrayPart& part : parts_) {
      CopyViews(part, offsets, text.Mutable());
      offsets += part.rows.size();
    }
    return text;
  }

  Buffer JoinRanges(const uint32_t* offsets) const {
    const uint64_t size = offsets[result_.length];
    Vec<uint8_t> text(memory_);
    Buffer shared;
    ForEachKeptRange(offsets, [&](const Array& array, RowRange range) {
      const Buffer& source = array.data.empty() ? array.values : array.data[0];
      const bool padded = source.padded() || source.size() - range.end >= kBufferPadding;
      if (range.size() == size && (padded || size > kMaxCodedText)) {
        shared = source.Slice(range.begin, size);
      } else {
        text.Reserve(size);
        text.Append(source.bytes().subspan(range.begin, range.size()));
      }
    });
    return shared.empty() ? text.Finish() : shared;
  }

  void GatherLists() {
    Vec<ArrayPart> elements(memory_);
    ForEachKeptRange(GatherOffsets("list elements"), [&](const Array& array, RowRange range) {
      elements.Push({&array.children[0], range});
    });
    result_.children = {MakeCanonical(result_.type->children[0], elements, {}, memory_)};
  }

  // For structs and fixed-size lists.
  void GatherChildren() {
    const Type& type = *result_.type;
    const uint64_t fan_out = type.id == TypeId::kStruct ? 1 : type.size;
    if (present_ && fan_out != 1) {
      Bitmap each(memory_, result_.length * fan_out, true);
      present_->ForEach(
          false, [&](uint64_t row) { each.Fill(row * fan_out, (row + 1) * fan_out, false); });
      present_ = std::move(each);
    }
    Vec<ArrayPart> child_parts(memory_);
    for (size_t i = 0; i < type.children.size(); ++i) {
      child_parts.Resize(0);
      for (const auto& [array, rows] : parts_) {
        child_parts.Push({&array->children[i], {rows.begin * fan_out, rows.end * fan_out}});
      }
      const Field& child = type.children[i];
      result_.children.push_back(
          WithErrorContext([&] { return Format("field '{}'", child.name); },
                           [&] { return MakeCanonical(child, child_parts, present_, memory_); }));
    }
  }

  std::span<const ArrayPart> parts_;
  Validity present_;
  Array result_;
  Memory& memory_;
};

}  // namespace

Validity PresentRows(std::span<const ArrayPart> parts, bool nullable, const Validity& visible,
                     Memory& memory) {
  const auto has_validity = [](const ArrayPart& part) { return !part.array->validity.empty(); };
  if (!visible && std::none_of(parts.begin(), parts.end(), has_validity)) return std::nullopt;
  Bitmap present(memory);
  for (const ArrayPart& part : parts) {
    if (has_validity(part)) {
      present.Append(part.array->validity.data(), part.rows.begin, part.rows.size());
    } else {
      present.AppendSame(true, part.rows.size());
    }
  }
  if (visible) present.And(*visible);
  const uint64_t count = present.Count();
  if (!nullable && count != (visible ? visible->Count() : present.size())) {
    throw InvalidArgumentError("it is not nullable, but holds a null");
  }
  return count == present.size() ? std::nullopt : Validity(std::move(present));
}

Array MakeCanonical(const Field& stored, std::span<const ArrayPart> parts, const Validity& visible,
                    Memory& memory) {
  const auto needs_look_up = [&](const ArrayPart& part) {
    return NeedsLookUp(part, visible.has_value());
  };
  if (std::any_of(parts.begin(), parts.end(), needs_look_up)) {
    Vec<ArrayPart> values(memory);
    for (const ArrayPart& part : parts) {
      if (needs_look_up(part)) {
        LookUp(part, values);
      } else {
        values.Push(part);
      }
    }
    return MakeCanonical(stored, values, PresentRows(parts, stored.nullable, visible, memory),
                         memory);
  }
  const auto needed_type = [&](const ArrayPart& part) {
    return GatherableType(part.array->type, stored.type);
  };
  if (std::none_of(parts.begin(), parts.end(), needed_type)) {
    return Gatherer(stored, parts, visible, memory).Run();
  }
  std::deque<Array> converted;
  Vec<ArrayPart> ready(memory);
  ready.Append(parts);
  for (ArrayPart& part : ready) {
    const TypePtr type = needed_type(part);
    if (!type) continue;
    const Array slice = Slice(*part.array, part.rows.begin, part.rows.size(), memory);
    part = {&converted.emplace_back(Convert(slice, type, memory)), {0, slice.length}};
  }
  return MakeCanonical(stored, ready, visible, memory);
}

}  // namespace wimble
