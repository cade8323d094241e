#include "lance/read/codec.h"

#include <algorithm>

#include "base/protobuf.h"
#include "codecs/lz4.h"
#include "codecs/zstd.h"

namespace wimble::lance {
namespace {

using Kind = Codec::Kind;

// The arms of CompressiveEncoding.
struct CodecArm {
  enum : uint32_t {
    kFlat = 1,
    kVariable = 2,
    kConstant = 3,
    kOutOfLineBitpacking = 4,
    kInlineBitpacking = 5,
    kFsst = 6,
    kRle = 8,
    kByteStreamSplit = 9,
    kGeneral = 10,
    kFixedSizeList = 11,
    kPackedStruct = 12,
    kVariablePackedStruct = 13,
  };
};

[[noreturn]] void ThrowMismatch(const Type& type) {
  throw CorruptError("a page's codec cannot hold {}", ToString(type));
}

bool IsMachineWidth(uint64_t bits) { return bits == 8 || bits == 16 || bits == 32 || bits == 64; }

void RefuseBufferCompression(const Message& arm) {
  if (arm.Has(2)) throw UnsupportedError("compression within a codec is not supported");
}

uint64_t FlatBits(Bytes message) {
  const Message encoding(message);
  if (!encoding.Has(CodecArm::kFlat)) throw UnsupportedError("a codec that must be flat is not");
  const Message flat(encoding.Blob(CodecArm::kFlat));
  RefuseBufferCompression(flat);
  return flat.Number(1);
}

Compression ParseScheme(const Message& compression) {
  const uint64_t scheme = compression.Number(1);
  if (scheme != 1 && scheme != 2) {
    throw UnsupportedError("compression scheme {} is not supported", scheme);
  }
  return scheme == 1 ? Compression::kLz4 : Compression::kZstd;
}

// Values of one size. Whether it is the type's is left to the caller.
Codec ParseFixed(uint32_t number, const Message& arm) {
  Codec codec;
  switch (number) {
    case CodecArm::kFlat:
      RefuseBufferCompression(arm);
      return {Kind::kFlat, arm.Number(1)};
    case CodecArm::kOutOfLineBitpacking:
      codec = {Kind::kPacked, arm.Number(1), FlatBits(arm.Blob(3))};
      break;
    case CodecArm::kInlineBitpacking:
      RefuseBufferCompression(arm);
      codec = {Kind::kPackedGroup, arm.Number(1)};
      break;
    case CodecArm::kRle:
      if (FlatBits(arm.Blob(2)) != 8) throw UnsupportedError("wide run lengths are not supported");
      codec = {Kind::kRuns, FlatBits(arm.Blob(1))};
      break;
    case CodecArm::kByteStreamSplit:
      codec = {Kind::kSplitBytes, FlatBits(arm.Blob(1))};
      break;
    default:
      throw UnsupportedError("codec {} is not supported here", number);
  }
  if (!IsMachineWidth(codec.bits) || codec.packed_bits > codec.bits) {
    throw CorruptError("a codec cannot hold values of {} bits", codec.bits);
  }
  return codec;
}

Codec ParseFixedList(const Message& arm, const Type& type) {
  if (type.id != TypeId::kFixedSizeList || arm.Number(1) != type.size) ThrowMismatch(type);
  return {.kind = Kind::kFixedList,
          .dimension = type.size,
          .items_nullable = arm.Number(3) != 0,
          .children = {ParseCodec(arm.Blob(2), *type.children[0].type)}};
}

Codec ParsePackedStruct(const Message& arm, const Type& type) {
  const auto fits = [](uint64_t bits, const Field& field) {
    return bits == PlainBits(*field.type);
  };
  if (type.id != TypeId::kStruct || !std::ranges::equal(arm.Numbers(1), type.children, fits) ||
      FlatBits(arm.Blob(2)) != PlainBits(type)) {
    ThrowMismatch(type);
  }
  return PlainCodec(type);
}

Codec ParseVariableStruct(const Message& arm, const Type& type) {
  const std::vector<Bytes> fields = arm.Blobs(1);
  if (type.id != TypeId::kStruct || fields.size() != type.children.size()) ThrowMismatch(type);
  Codec codec{Kind::kStruct};
  for (size_t i = 0; i < fields.size(); ++i) {
    const Message field(fields[i]);
    Codec& child = codec.children.emplace_back(ParseCodec(field.Blob(1), *type.children[i].type));
    if (child.kind != Kind::kText) continue;
    child.bits = field.Number(3);
    if (child.bits != 32 && child.bits != 64) ThrowMismatch(type);
  }
  return codec;
}

// `type` is null for integers of any width.
Codec ParseBare(uint32_t number, const Message& arm, const Type* type) {
  if (type == nullptr) return ParseFixed(number, arm);
  switch (number) {
    case CodecArm::kVariable: {
      RefuseBufferCompression(arm);
      const uint64_t bits = FlatBits(arm.Blob(1));
      if (!type->is_text() || (bits != 32 && bits != 64)) ThrowMismatch(*type);
      return {Kind::kText, bits};
    }
    case CodecArm::kConstant:
      if (arm.Has(1)) throw UnsupportedError("a constant codec with a value is not supported");
      return {Kind::kNulls};
    case CodecArm::kFixedSizeList:
      return ParseFixedList(arm, *type);
    case CodecArm::kPackedStruct:
      return ParsePackedStruct(arm, *type);
    case CodecArm::kVariablePackedStruct:
      return ParseVariableStruct(arm, *type);
    default:
      Codec codec = ParseFixed(number, arm);
      const bool fits = type->id == TypeId::kBool
                            ? codec.kind == Kind::kFlat && (codec.bits == 1 || codec.bits == 8)
                            : type->shape() == Shape::kFixed && codec.bits == 8 * type->width();
      if (!fits) ThrowMismatch(*type);
      return codec;
  }
}

Codec Parse(Bytes message, const Type* type) {
  Compression compression = Compression::kNone;
  std::optional<Bytes> symbol_table;
  while (true) {
    const Message encoding(message);
    const uint32_t number = encoding.LastField();
    if (number == 0) throw CorruptError("a codec is missing");
    const Message arm(encoding.Blob(number));
    if (number == CodecArm::kGeneral && compression == Compression::kNone) {
      compression = ParseScheme(Message(arm.Blob(1)));
      message = arm.Blob(3);
    } else if (number == CodecArm::kFsst && !symbol_table && type != nullptr && type->is_text()) {
      symbol_table = arm.Blob(1);
      message = arm.Blob(2);
    } else {
      Codec codec = ParseBare(number, arm, type);
      codec.compression = compression;
      if (symbol_table) codec.symbols = ParseSymbolTable(*symbol_table);
      return codec;
    }
  }
}

}  // namespace

Codec ParseCodec(Bytes message, const Type& type) { return Parse(message, &type); }

Codec ParseIntegerCodec(Bytes message) {
  Codec codec = Parse(message, nullptr);
  if (!IsMachineWidth(codec.bits)) throw CorruptError("integers cannot have {} bits", codec.bits);
  return codec;
}

uint64_t PlainBits(const Type& type) {
  switch (type.shape()) {
    case Shape::kBits:
      return 1;
    case Shape::kFixed:
      return 8 * type.width();
    case Shape::kFixedList:
      return CheckedMultiply(type.size, PlainBits(*type.children[0].type));
    case Shape::kStruct: {
      uint64_t bits = 0;
      for (const Field& field : type.children) bits = CheckedAdd(bits, PlainBits(*field.type));
      return bits;
    }
    default:
      ThrowMismatch(type);
  }
}

Codec PlainCodec(const Type& type) {
  Codec codec{.bits = PlainBits(type), .dimension = type.size};
  if (type.shape() == Shape::kFixedList) codec.kind = Kind::kFixedList;
  if (type.shape() == Shape::kStruct) codec.kind = Kind::kStruct;
  for (const Field& field : type.children) codec.children.push_back(PlainCodec(*field.type));
  return codec;
}

//   count of symbols | 2 bytes | whether strings are coded | "TSSF" | 8 bytes a symbol | their
//   sizes
std::shared_ptr<const FsstDecoder> ParseSymbolTable(Bytes table) {
  constexpr uint32_t kMagic = 0x46535354;
  ByteReader in(table, "an FSST symbol table");
  const Bytes header = in.Take(4);
  if (in.Read<uint32_t>() != kMagic) throw CorruptError("an FSST symbol table is malformed");
  if ((header[3] & 1) == 0) return nullptr;
  const Bytes symbols = in.Take(header[0] * sizeof(uint64_t));
  return std::make_shared<FsstDecoder>(symbols, in.Take(header[0]));
}

Buffer Decompress(Compression compression, Bytes stored, Memory& memory) {
  constexpr uint32_t kZstdMagic = 0xFD2FB528;
  if (compression == Compression::kNone || stored.empty()) return memory.Copy(stored);
  ByteReader in(stored, "a compressed buffer");
  if (compression == Compression::kLz4) {
    const uint64_t size = in.Read<uint32_t>();
    const Bytes block = in.Take(in.remaining());
    CheckLz4Size(block, size);
    Buffer plain = memory.Allocate(size);
    Lz4Decompress(block, {plain.Mutable(), size});
    return plain;
  }
  const auto first = in.Read<uint64_t>();
  if (static_cast<uint32_t>(first) == kZstdMagic) return ZstdDecompressAll(stored, memory);
  const Bytes frame = in.Take(in.remaining());
  CheckZstdSize(frame, first);
  Buffer plain = memory.Allocate(first);
  ZstdDecompress(frame, {plain.Mutable(), first}, {});
  return plain;
}

}  // namespace wimble::lance
