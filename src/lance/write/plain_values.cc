#include "lance/write/plain_values.h"

#include <algorithm>
#include <numeric>

#include "kernels/values.h"
#include "lance/write/blocks.h"

namespace wimble::lance {
namespace {

// The fields of a packed struct cannot say that they are null.
void RefuseOwnNulls(const Array& values, uint64_t absent) {
  if (values.CountNulls() > absent) {
    throw UnsupportedError("the fields of a packed struct cannot be null");
  }
  for (const Array& items : values.children) RefuseOwnNulls(items, absent * values.type->size);
}

FlatValues PackStruct(const Array& rows, const Type& stored, uint64_t absent, Memory& memory) {
  std::vector<Plane> fields;
  std::vector<uint64_t> field_bits;
  uint64_t row_size = 0;
  for (size_t i = 0; i < stored.children.size(); ++i) {
    RefuseOwnNulls(rows.children[i], absent);
    fields.push_back(Flatten(rows.children[i], *stored.children[i].type, absent, memory).planes[0]);
    field_bits.push_back(fields.back().bits_per_value);
    row_size += fields.back().SizeOf(1);
  }
  Vec<uint8_t> packed(memory);
  packed.Reserve(rows.length * row_size);
  for (uint64_t row = 0; row < rows.length; ++row) {
    for (const Plane& field : fields) field.Append({row, row + 1}, packed);
  }
  return {PackedStructCodec(field_bits), {{packed.Finish(), 8 * row_size}}, rows.length};
}

std::string FixedListCodec(uint64_t size, std::string_view items, bool has_validity) {
  return OneOf(CodecArm::kFixedList,
               MessageWriter().Number(1, size).Blob(2, items).Number(3, has_validity ? 1 : 0));
}

// Of values that have no nulls within them.
std::string FixedCodecOf(const Type& type) {
  if (type.id != TypeId::kFixedSizeList) return FlatCodec(8 * type.width());
  return FixedListCodec(type.size, FixedCodecOf(*type.children[0].type), false);
}

uint64_t BitsOf(const Type& type) {
  return type.id == TypeId::kFixedSizeList ? type.size * BitsOf(*type.children[0].type)
                                           : 8 * type.width();
}

}  // namespace

void Plane::Append(RowRange values, Vec<uint8_t>& out) const {
  const uint64_t first = values.begin * bits_per_value;
  if (bits_per_value % 8 == 0) {
    return out.Append(bits.bytes().subspan(first / 8, SizeOf(values.size())));
  }
  Bitmap shifted(out.memory());
  shifted.Append(bits.data(), first, values.size() * bits_per_value);
  out.Append({shifted.data(), SizeOf(values.size())});
}

uint64_t FlatValues::value_size() const {
  uint64_t size = 0;
  for (const Plane& plane : planes) size += plane.SizeOf(1);
  return size;
}

FlatValues Flatten(const Array& values, const Type& stored, uint64_t absent, Memory& memory) {
  if (stored.id == TypeId::kStruct) return PackStruct(values, stored, absent, memory);
  if (stored.id != TypeId::kFixedSizeList) {
    const uint64_t bits = stored.id == TypeId::kBool ? 1 : 8 * stored.width();
    return {FlatCodec(bits), {{StoredBytes(values, stored, memory), bits}}, values.length};
  }
  const Array& items = values.children[0];
  const uint64_t hidden = absent * stored.size;
  const uint64_t absent_items = std::max(hidden, items.CountNulls());
  FlatValues flat = Flatten(items, *stored.children[0].type, absent_items, memory);
  if (absent_items > hidden) flat.planes.insert(flat.planes.begin(), {items.validity, 1});
  for (Plane& plane : flat.planes) plane.bits_per_value *= stored.size;
  flat.codec = FixedListCodec(stored.size, flat.codec, absent_items > hidden);
  flat.count = values.length;
  return flat;
}

EncodedStrings<uint8_t> PackVariableStruct(const Array& rows, const Type& stored, uint64_t absent,
                                           Memory& memory) {
  std::vector<Plane> fixed(stored.children.size());
  for (size_t i = 0; i < fixed.size(); ++i) {
    const Type& type = *stored.children[i].type;
    RefuseOwnNulls(rows.children[i], absent);
    if (!type.is_text()) fixed[i] = Flatten(rows.children[i], type, absent, memory).planes[0];
  }
  EncodedStrings<uint8_t> packed{Vec<uint8_t>(memory, 0), Vec<uint32_t>(memory, 1, 0)};
  for (uint64_t row = 0; row < rows.length; ++row) {
    for (size_t i = 0; i < fixed.size(); ++i) {
      const Type& type = *stored.children[i].type;
      if (type.is_text()) {
        const Bytes text = StringsOf(rows.children[i])[row];
        AppendNumber(text.size(), type.width(), packed.codes);
        packed.codes.Append(text);
      } else {
        fixed[i].Append({row, row + 1}, packed.codes);
      }
    }
    if (packed.codes.size() > INT32_MAX) throw LimitError("a packed row may hold at most 2 GiB");
    packed.offsets.Push(packed.codes.size());
  }
  return packed;
}

std::string PackedStructCodec(std::span<const uint64_t> field_bits) {
  const uint64_t row_bits = std::accumulate(field_bits.begin(), field_bits.end(), uint64_t{0});
  return OneOf(CodecArm::kPackedStruct,
               MessageWriter().Packed(1, field_bits).Blob(2, FlatCodec(row_bits)));
}

std::string VariableStructCodec(const Type& stored) {
  MessageWriter fields;
  for (const Field& child : stored.children) {
    MessageWriter field;
    if (child.type->is_text()) {
      field.Blob(1, VariableCodec(child.type->width())).Number(3, 8 * child.type->width());
    } else {
      field.Blob(1, FixedCodecOf(*child.type)).Number(2, BitsOf(*child.type));
    }
    fields.Blob(1, field.Finish());
  }
  return OneOf(CodecArm::kVariablePackedStruct, fields);
}

bool IsVariable(const Type& stored) {
  // Only the variable form of a packed struct can describe a fixed-size list.
  const auto is_irregular = [](const Field& child) { return child.type->shape() != Shape::kFixed; };
  return stored.is_text() ||
         (stored.id == TypeId::kStruct && std::ranges::any_of(stored.children, is_irregular));
}

Buffer StoredBytes(const Array& values, const Type& stored, Memory& memory) {
  if (values.type->width() == stored.width()) return values.values;
  Buffer wide = memory.Allocate(values.length * stored.width());
  Kernels<ValueKernels>().resize(*values.type->number(), values.values.data(), values.length,
                                 stored.width(), wide.Mutable());
  return wide;
}

std::string FsstCodec(const FsstEncoder& encoder, size_t offset_width) {
  // A header, the symbols, their lengths, and zeros up to the size of a full table.
  constexpr uint64_t kMagicAndSwitch = 0x46535354'01000000;
  const std::span<const uint64_t> symbols = encoder.symbols();
  std::string table(kFsstTableSize, '\0');
  StoreAt(table.data(), kMagicAndSwitch | symbols.size());
  CopyBytes(&table[8], symbols.data(), symbols.size_bytes());
  CopyBytes(&table[8 + symbols.size_bytes()], encoder.symbol_lengths().data(), symbols.size());
  return OneOf(CodecArm::kFsst,
               MessageWriter().Blob(1, table).Blob(2, VariableCodec(offset_width)));
}

}  // namespace wimble::lance
