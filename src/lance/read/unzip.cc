#include "lance/read/unzip.h"

#include "array/nested_builders.h"

namespace wimble::lance {
namespace {

using Kind = Codec::Kind;

const uint8_t* Pop(Bytes& bytes, uint64_t size) {
  if (size > bytes.size()) throw CorruptError("a value is cut short");
  return std::exchange(bytes, bytes.subspan(size)).data();
}

void PopBits(std::span<Bytes> values, uint64_t each, Bitmap& out) {
  for (Bytes& value : values) out.Append(Pop(value, CeilDiv(each, 8)), 0, each);
}

void UnzipFlat(const Codec& codec, std::span<Bytes> values, uint64_t each, Builder& out) {
  if (codec.bits == 1) return PopBits(values, each, out.As<BoolBuilder>().bits());
  const uint64_t size = CheckedMultiply(each, codec.width());
  if (out.type()->id == TypeId::kBool) {
    Bitmap& bits = out.As<BoolBuilder>().bits();
    for (Bytes& value : values) {
      for (const uint8_t byte : Bytes(Pop(value, size), size)) bits.Push(byte != 0);
    }
    return;
  }
  auto& fixed = out.As<FixedBuilder>();
  for (Bytes& value : values) {
    const uint8_t* from = Pop(value, size);
    CopyBytes(fixed.Extend(each), from, size);
  }
}

// Each of `values` holds `each` items of the builder's type.
void UnzipItems(const Codec& codec, std::span<Bytes> values, uint64_t each, Builder& out) {
  Memory& memory = out.memory();
  const uint64_t count = CheckedMultiply(values.size(), each);
  if (codec.kind == Kind::kText && each == 1) {
    TextJoiner text(codec.symbols.get(), count, memory);
    for (Bytes& value : values)
      AddZippedString(codec, PopSized(value, codec.width()), text, memory);
    return text.AppendTo(out);
  }
  if (codec.compression != Compression::kNone) {
    throw UnsupportedError("compressing single values of a fixed size is not supported");
  }
  if (codec.kind == Kind::kFlat) return UnzipFlat(codec, values, each, out);
  if (codec.kind == Kind::kNulls) return out.AppendNulls(count);
  if (codec.kind == Kind::kFixedList) {
    auto& lists = out.As<FixedListBuilder>();
    const uint64_t items = CheckedMultiply(each, codec.dimension);
    Validity valid;
    if (codec.items_nullable) PopBits(values, items, valid.emplace(memory));
    UnzipItems(codec.children[0], values, items, lists.elements());
    lists.elements().ApplyValidity(valid);
    return lists.AddRows(count);
  }
  if (codec.kind != Kind::kStruct || each != 1) {
    throw UnsupportedError("a codec of {} is not supported for single values",
                           ToString(*out.type()));
  }
  auto& structs = out.As<StructBuilder>();
  for (size_t i = 0; i < codec.children.size(); ++i) {
    UnzipItems(codec.children[i], values, 1, structs.field(i));
  }
  structs.AddRows(count);
}

}  // namespace

void Unzip(const Codec& codec, std::span<Bytes> values, Builder& out) {
  UnzipItems(codec, values, 1, out);
}

Bytes PopSized(Bytes& bytes, size_t width) {
  const uint8_t* length = Pop(bytes, width);
  const uint64_t size =
      width == sizeof(uint32_t) ? LoadAt<uint32_t>(length) : LoadAt<uint64_t>(length);
  return {Pop(bytes, size), size};
}

void AddZippedString(const Codec& codec, Bytes stored, TextJoiner& text, Memory& memory) {
  if (codec.compression == Compression::kNone) return text.Add(stored);
  text.Add(Decompress(codec.compression, stored, memory).bytes());
}

}  // namespace wimble::lance
