#include "array/row_bytes.h"

#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"
#include "array/utf8.h"

namespace wimble {
namespace {

void AppendVarint(uint64_t value, Vec<uint8_t>& out) {
  for (; value >= 0x80; value >>= 7) out.Push(value | 0x80);
  out.Push(value);
}

uint64_t ReadVarint(ByteReader& reader) {
  uint64_t value = 0;
  for (int shift = 0; shift < 63; shift += 7) {
    const uint64_t byte = reader.Read<uint8_t>();
    value |= (byte & 0x7F) << shift;
    if (byte < 0x80) return value;
  }
  throw CorruptError("a stored value has an impossible size");
}

void AppendBlank(const Type& type, bool valid, Vec<uint8_t>& out) {
  out.Push(valid && type.id != TypeId::kNull ? 1 : 0);
  if (type.shape() == Shape::kFixed) {
    std::fill_n(out.Extend(type.width()), type.width(), 0);
  } else if (type.shape() == Shape::kFixedList) {
    for (uint32_t i = 0; i < type.size; ++i) AppendBlank(*type.children[0].type, true, out);
  } else if (type.shape() == Shape::kStruct) {
    for (const Field& field : type.children) AppendBlank(*field.type, true, out);
  }
}

void AppendElements(const Array& elements, RowRange rows, Vec<uint8_t>& out) {
  for (uint64_t row = rows.begin; row < rows.end; ++row) AppendRowBytes(elements, row, out);
}

uint64_t LargestTag(Shape shape) {
  if (shape == Shape::kText || shape == Shape::kTextView || shape == Shape::kList) {
    return std::numeric_limits<uint64_t>::max();
  }
  if (shape == Shape::kNull) return 0;
  return shape == Shape::kBits ? 2 : 1;
}

}  // namespace

void AppendRowBytes(const Array& array, uint64_t row, Vec<uint8_t>& out) {
  const Type& type = *array.type;
  if (!array.IsValid(row)) return AppendBlank(type, false, out);
  switch (type.shape()) {
    case Shape::kBits:
      return out.Push(GetBit(array.values.data(), row) ? 2 : 1);
    case Shape::kList: {
      const RowRange elements{array.OffsetAt(row), array.OffsetAt(row + 1)};
      AppendVarint(elements.size() + 1, out);
      return AppendElements(array.children[0], elements, out);
    }
    case Shape::kFixedList:
      out.Push(1);
      return AppendElements(array.children[0], {row * type.size, (row + 1) * type.size}, out);
    case Shape::kStruct:
      out.Push(1);
      for (const Array& field : array.children) AppendRowBytes(field, row, out);
      return;
    default: {
      const std::string_view bytes = array.BytesAt(row);
      AppendVarint(type.is_text() ? bytes.size() + 1 : 1, out);
      return out.Append(AsBytes(bytes));
    }
  }
}

void ReadRowBytes(ByteReader& reader, bool check_utf8, Builder& out) {
  const Type& type = *out.type();
  const uint64_t tag = ReadVarint(reader);
  if (tag > LargestTag(type.shape())) throw CorruptError("a stored value has a bad tag");
  const uint64_t size = tag == 0 ? 0 : tag - 1;
  const auto read_rows = [&](uint64_t count, Builder& child) {
    for (uint64_t i = 0; i < count; ++i) ReadRowBytes(reader, check_utf8, child);
  };
  switch (type.shape()) {
    case Shape::kNull:
      return out.AppendBlanks(1);
    case Shape::kBits:
      out.As<BoolBuilder>().bits().Push(tag == 2);
      break;
    case Shape::kFixed: {
      const Bytes value = reader.Take(type.width());
      CopyBytes(out.As<FixedBuilder>().Extend(1), value.data(), value.size());
      break;
    }
    case Shape::kList:
      read_rows(size, out.As<ListBuilder>().elements());
      out.As<ListBuilder>().AppendList(size);
      break;
    case Shape::kFixedList:
      read_rows(type.size, out.As<FixedListBuilder>().elements());
      out.As<FixedListBuilder>().AddRows(1);
      break;
    case Shape::kStruct:
      for (size_t i = 0; i < type.children.size(); ++i) {
        read_rows(1, out.As<StructBuilder>().field(i));
      }
      out.As<StructBuilder>().AddRows(1);
      break;
    default: {
      const Bytes text = reader.Take(size);
      if (check_utf8 && type.is_utf8() && !IsUtf8(text)) {
        throw CorruptError("a stored string is not UTF-8");
      }
      out.As<TextBuilder>().AppendString(AsText(text));
    }
  }
  if (tag == 0) out.ApplyValidity(Bitmap(out.memory(), 1, false));
}

}  // namespace wimble
