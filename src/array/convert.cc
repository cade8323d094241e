#include "array/convert.h"

#include <algorithm>

#include "array/converter.h"

namespace wimble {
namespace {

using enum TypeId;

bool IsEncoded(const Type& type) { return type.id == kDictionary || type.id == kRunEnd; }
bool IsList(const Type& type) { return type.id >= kList && type.id <= kMap; }
bool IsBinary(const Type& type) {
  return type.id == kFixedSizeBinary || (type.is_text() && !type.is_utf8());
}

bool SameParameters(const Type& a, const Type& b) {
  return a.id == b.id && a.unit == b.unit && a.zone == b.zone && a.precision == b.precision &&
         a.scale == b.scale && a.size == b.size;
}

bool AllChildren(const Type& a, const Type& b, bool (*related)(const Type&, const Type&)) {
  return std::equal(a.children.begin(), a.children.end(), b.children.begin(), b.children.end(),
                    [&](const Field& x, const Field& y) { return related(*x.type, *y.type); });
}

// Whether the buffers can stay as they are, at every depth.
bool SameLayout(const Type& from, const Type& to) {
  if (&from == &to) return true;
  return SameParameters(from, to) && (!to.categories || to.categories == from.categories) &&
         AllChildren(from, to, SameLayout);
}

void Relabel(Array& array, const TypePtr& to) {
  if (array.type == to) return;
  array.type = to;
  const size_t first = to->id == kDictionary ? 1 : 0;
  for (size_t i = 0; i < array.children.size(); ++i) {
    Relabel(array.children[i], to->children[first + i].type);
  }
}

// Whether `parts` is an integer, a struct or a list that spells out the bytes of `whole`.
bool SpellsOut(const Type& parts, const Type& whole) {
  const auto has_fields = [&](std::initializer_list<TypeId> ids) {
    return std::equal(ids.begin(), ids.end(), parts.children.begin(), parts.children.end(),
                      [](TypeId id, const Field& field) { return field.type->id == id; });
  };
  if (whole.id >= kDate32 && whole.id <= kMonthInterval) {
    return parts.is_integer() && parts.number() == whole.number();
  }
  if (whole.id == kFixedSizeBinary) {
    return parts.id == kFixedSizeList && parts.size == whole.size && has_fields({kUInt8});
  }
  if (parts.id != kStruct) return false;
  if (whole.id == kDayTimeInterval) return has_fields({kInt32, kInt32});
  return whole.id == kMonthDayNanoInterval && has_fields({kInt32, kInt32, kInt64});
}

uint64_t UnsignedAt(const Array& array, uint64_t row) {
  return VisitUnsigned(array.type->width(),
                       [&]<class T>(T) -> uint64_t { return array.values.As<T>()[row]; });
}

}  // namespace

Array Converter::Run() const {
  if (SameLayout(from_, *to_)) {
    Array same = array_;
    Relabel(same, to_);
    return same;
  }
  if (to_->id == kDictionary) return ToDictionary();
  if (to_->id == kRunEnd) return ToRunEnd();
  if (IsEncoded(from_)) return Converter(Decode(), to_, shown_, memory_).Run();
  if (to_->is_text()) return ToText();
  if (to_->shape() == Shape::kFixed) return ToFixed();
  if (from_.shape() == Shape::kFixed) return FixedToParts();
  if (IsList(*to_)) return ToList();
  Array result = Outline();
  result.children = array_.children;
  for (size_t i = 0; i < result.children.size(); ++i) ConvertChild(result, i);
  return result;
}

Validity Converter::LiveRows(const Array& array) const {
  Validity live = shown_();
  Validity valid = array.CopyValidity(memory_);
  if (!live) return valid;
  if (valid) live->And(*valid);
  return live;
}

void Converter::ConvertChild(Array& parent, size_t index) const {
  Array& child = parent.children[index];
  const TypePtr& type = parent.type->children[IsEncoded(*parent.type) ? 1 : index].type;
  if (child.type == type) return;
  const auto shown = [&] { return ShownInChild(parent, child.length); };
  child = Converter(child, type, shown, memory_).Run();
}

Validity Converter::ShownInChild(const Array& parent, uint64_t child_length) const {
  Validity live = LiveRows(parent);
  const TypeId id = parent.type->id;
  const bool shows_all = id != kDictionary && parent.type->shape() != Shape::kListView;
  if (id == kStruct || (!live && shows_all)) return live;

  if (!live) live.emplace(memory_, parent.length, true);
  Bitmap shown(memory_, child_length, false);
  uint64_t run = 0;
  live->ForEach(true, [&](uint64_t row) {
    if (id == kDictionary) {
      shown.Set(UnsignedAt(parent, row), true);
    } else if (id == kRunEnd) {
      while (UnsignedAt(parent.children[0], run) <= row) ++run;
      shown.Set(run, true);
    } else {
      const RowRange elements = ElementsOf(parent, row);
      shown.Fill(elements.begin, elements.end, true);
    }
  });
  return shown;
}

void Converter::CheckSizes(FunctionRef<uint64_t(uint64_t)> size_of) const {
  const Validity live = LiveRows(array_);
  for (uint64_t row = 0; row < array_.length; ++row) {
    if (size_of(row) != to_->size && (!live || (*live)[row])) {
      throw InvalidArgumentError("a value of size {} is not a {}", size_of(row), ToString(*to_));
    }
  }
}

bool CanConvert(const Type& from, const Type& to) {
  if (&from == &to) return true;
  if (IsEncoded(from)) return CanConvert(*from.children[1].type, to);
  if (IsEncoded(to)) return CanConvert(from, *to.children[1].type);
  if (from.id == to.id && from.size != to.size) return false;
  if ((IsList(from) && IsList(to)) || (from.id == kStruct && to.id == kStruct)) {
    return AllChildren(from, to, CanConvert);
  }
  if (from.is_decimal() && to.is_decimal()) {
    return from.scale == to.scale && from.precision <= to.precision;
  }
  return SameParameters(from, to) || (from.is_utf8() && to.is_utf8()) ||
         (IsBinary(from) && IsBinary(to)) || SpellsOut(from, to) || SpellsOut(to, from);
}

Array Convert(const Array& array, const TypePtr& to, Memory& memory) {
  if (!CanConvert(*array.type, *to)) {
    throw InvalidArgumentError("cannot convert {} to {}", ToString(*array.type), ToString(*to));
  }
  return Converter(array, to, [] { return Validity(); }, memory).Run();
}

}  // namespace wimble
