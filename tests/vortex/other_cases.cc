// Cases of booleans, strings and nested values, of encodings that hold any type, and of layouts.

#include <zstd.h>

#include <algorithm>
#include <array>

#include "codecs/fsst_encoder.h"
#include "codecs/onpair_encoder.h"
#include "codecs/zstd.h"
#include "vortex/cases.h"
#include "vortex/extension_types.h"
#include "vortex/scalar.h"

namespace wimble::vortex {
namespace {

using enum TypeId;
using Strings = std::vector<std::string>;
using namespace std::string_literals;

// ---- Booleans and strings

Sample Bits(Draw& d) {
  const Integers bits = d.Bits(1, d.rows + 7);
  const int64_t offset = d.Between(0, 7);
  Encoded array =
      wire::Bool(BitsOf({bits.begin(), bits.end() - (7 - offset)}), d.rows, d.ValidityChild());
  SetField(array.metadata, 1, offset);
  return {d.Masked({MakeType(kBool), d.rows, {}, BitsOf({bits.begin() + offset, bits.end()})}),
          array};
}

Sample ByteBool(Draw& d) {
  const Integers bits = d.Bits(1, d.rows);
  return {
      d.Masked({MakeType(kBool), d.rows, {}, BitsOf({bits.begin(), bits.end()})}),
      Encoded{"vortex.bytebool", d.rows, {}, "", {{IntegersOf(bits, 1)}}}.With(d.ValidityChild())};
}

Array Text(const Strings& strings, TypeId id = kStringView) {
  return TextArray({strings.begin(), strings.end()}, id);
}

// The rows' strings, between two that a slice has left out.
struct SlicedStrings {
  SlicedStrings(Draw& d, std::string_view under_nulls) {
    Strings strings = d.Strings(d.rows);
    rows = d.Masked(Text(strings));
    for (uint64_t row = 0; row < d.rows; ++row) {
      if (!d.valid[row]) strings[row] = under_nulls;
      lengths.push_back(std::ssize(strings[row]));
    }
    strings.insert(strings.begin(), "left out");
    strings.emplace_back("also left out");
    all = Text(strings, kBinary);
  }

  JoinedStrings joined() const {
    return {all.data[0].data(), {all.values.As<uint32_t>(), all.length + 1}};
  }
  static Encoded Slice(std::span<const uint32_t> offsets) {
    return Indices({offsets.begin() + 1, offsets.end() - 1});
  }

  Array rows;
  Array all;
  Integers lengths;
};

Sample VarBin(Draw& d) {
  const SlicedStrings text(d, "\xff");
  return {text.rows, wire::VarBin(text.all.data[0], SlicedStrings::Slice(text.joined().offsets),
                                  d.ValidityChild())};
}

Sample VarBinView(Draw& d) {
  const Array rows =
      d.Masked(Text(d.Strings(d.rows), d.random() % 2 == 0 ? kStringView : kBinaryView));
  std::vector<StringView> views(rows.values.As<StringView>(),
                                rows.values.As<StringView>() + d.rows);
  for (uint64_t row = 0; row < d.rows; ++row) {
    if (!views[row].is_inline()) views[row].buffer = d.random() % 2;
    if (!d.valid[row]) views[row] = {.size = 99, .buffer = 9, .offset = 1 << 30};
  }
  return {rows, wire::VarBinView(BufferOf(views), {rows.data[0], rows.data[0]}, d.ValidityChild())};
}

template <class T>
Buffer Copy(std::span<const T> values) {
  return BufferOf(std::vector<T>(values.begin(), values.end()));
}

Sample Fsst(Draw& d, decltype(wire::Fsst) form) {
  const SlicedStrings text(d, "");
  const auto encoder = FsstEncoder::Train(text.joined(), TestMemory());
  auto coded = encoder.Encode(text.joined(), TestMemory());
  return {text.rows,
          form(Copy(encoder.symbols()), Copy(encoder.symbol_lengths()), coded.codes.Finish(),
               Indices(text.lengths), SlicedStrings::Slice(coded.offsets), d.ValidityChild())};
}

Sample OnPair(Draw& d) {
  const SlicedStrings text(d, "");
  const auto encoder = OnPairEncoder::Train(text.joined(), TestMemory());
  const auto coded = encoder.Encode(text.joined(), TestMemory());
  const Encoded codes =
      wire::BitPacked(kU16, coded.codes.size(), 12,
                      Pack(kU16, 12, {coded.codes.begin(), coded.codes.end()}), {}, {});
  return {text.rows, wire::OnPair(encoder.token_bytes(),
                                  wire::Primitive(kU32, Copy(encoder.token_offsets()), {}), codes,
                                  SlicedStrings::Slice(coded.offsets), Indices(text.lengths),
                                  d.ValidityChild())};
}

Sample ZstdStrings(Draw& d, const std::string& dictionary) {
  const Strings strings = d.Strings(d.rows);
  const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd(ZSTD_createCCtx(), ZSTD_freeCCtx);
  std::vector<wire::ZstdFrame> frames;
  std::string plain;
  for (uint64_t row = 0, count = 0; row < d.rows; ++row) {
    if (d.valid[row]) {
      plain += std::string{static_cast<char>(strings[row].size()), 0, 0, 0} + strings[row];
      ++count;
    }
    if (count != 700 && (row + 1 != d.rows || count == 0)) continue;
    std::string frame(ZSTD_compressBound(plain.size()), '\0');
    frame.resize(ZSTD_compress_usingDict(zstd.get(), frame.data(), frame.size(), plain.data(),
                                         plain.size(), dictionary.data(), dictionary.size(), 3));
    frames.push_back(
        {Buffer::Own(frame), std::exchange(plain, {}).size(), std::exchange(count, 0)});
  }
  Encoded array = wire::Zstd({}, d.rows, frames, d.ValidityChild());
  SetField(array.metadata, 1, dictionary.size());
  if (!dictionary.empty()) array.buffers.insert(array.buffers.begin(), {Buffer::Own(dictionary)});
  return {d.Masked(Text(strings)), array};
}

// A dtype in its protobuf form: its kind, and that kind's fields.
std::string DTypeMessage(uint32_t kind, MessageWriter fields) {
  return MessageWriter().Blob(kind, fields.Finish()).Finish();
}

Sample ZstdBuffers(Draw& d) {
  const Array rows = d.Masked(Text(d.Strings(d.rows)));
  Encoded array = wire::VarBinView(rows.values, rows.data, d.ValidityChild());
  MessageWriter metadata;
  metadata.Blob(1, std::exchange(array.id, "vortex.zstd_buffers"));
  for (EncodedBuffer& buffer : array.buffers) {
    metadata.Present(3, buffer.bytes.size()).Present(4, buffer.alignment);
    buffer = {ZstdCompress(buffer.bytes.bytes(), 1, TestMemory())};
  }
  if (d.nullable) metadata.Blob(5, DTypeMessage(2, {})).Present(6, d.rows);
  array.metadata = metadata.Finish();
  return {rows, array};
}

// ---- Encodings of any type

TypePtr Record() {
  return MakeStructType({{"flag", MakeType(kBool)},
                         {"day", MakeType(kDate32), false},
                         {"tags", MakeListType(kList, {"item", MakeType(kStringView)})}});
}

Array Values(Draw& d, const TypePtr& type, uint64_t count) {
  return RandomArray(d.random, type, count, d.nullable);
}

Array Pick(const Array& values, const Integers& picks) {
  return Take(values, std::vector<uint32_t>(picks.begin(), picks.end()), TestMemory());
}

Sample Stored(const Array& rows) { return {rows, Canonical(rows)}; }

Sample Constant(Draw& d, const TypePtr& type) {
  const Array value = Values(d, type, 1);
  return {Pick(value, Integers(d.rows, 0)), wire::Constant(value, 0, d.rows)};
}

Sample MaskedConstant(Draw& d) {
  const Array value = Text({"the same in every row"});
  const Encoded constant = wire::Constant(value, 0, d.rows);
  return {d.Masked(Pick(value, Integers(d.rows, 0))),
          d.nullable ? wire::Masked(constant, d.ValidityChild()) : constant};
}

struct Coded {
  Array rows;
  Array values;
  Encoded codes;
};

// There are nulls among both the codes and the values.
Coded DrawCodes(Draw& d, const TypePtr& type, int64_t size) {
  const Array values = Values(d, type, size);
  const Integers codes = d.Between(0, size - 1, d.rows);
  std::vector<bool> valid = d.valid;
  for (uint64_t row = 0; row < d.rows; ++row) valid[row] = valid[row] && values.IsValid(codes[row]);
  return {WithValidity(Pick(values, codes), valid), values,
          Plain(kU16, d.Hiding(codes, 65'535), d.ValidityChild())};
}

Sample Dictionary(Draw& d, const TypePtr& type, int64_t size) {
  const Coded coded = DrawCodes(d, type, size);
  return {coded.rows, wire::Dictionary(coded.codes, d.nullable, Canonical(coded.values))};
}

Sample RunEnd(Draw& d, const TypePtr& type) {
  const int64_t offset = d.Between(0, 2000);
  Integers ends;
  Integers picks;
  while (picks.size() < d.rows) {
    picks.insert(picks.end(), d.Between(1, d.random() % 8 == 0 ? 200 : 4), std::ssize(ends));
    ends.push_back(offset + std::ssize(picks));
  }
  picks.resize(d.rows);
  const Array values = Values(d, type, ends.size());
  Encoded array = wire::RunEnd(d.rows, Indices(ends), Canonical(values));
  SetField(array.metadata, 3, d.rows == 0 ? 0 : offset);
  return {Pick(values, picks), array};
}

Sample Sparse(Draw& d, const TypePtr& type) {
  Integers indices;
  Integers picks(d.rows);
  for (int64_t row = 0; row < std::ssize(picks); row += d.Between(1, 40)) {
    indices.push_back(row);
    picks[row] = std::ssize(indices);
  }
  const Array values = Values(d, type, 1 + indices.size());
  const Array patches = Slice(values, 1, indices.size(), TestMemory());
  return {Pick(values, picks), wire::Sparse(d.rows, SerializeScalar(values, 0),
                                            {Indices(indices), Canonical(patches)}, TestMemory())};
}

// One of them is empty, and only some have a validity.
std::vector<Array> Chunks(Draw& d, const TypePtr& type) {
  const uint64_t third = d.rows / 3;
  return {RandomArray(d.random, type, third, false), Values(d, type, 0), Values(d, type, third),
          RandomArray(d.random, type, d.rows - 2 * third, false)};
}

Sample Chunked(Draw& d, const TypePtr& type) {
  const std::vector<Array> chunks = Chunks(d, type);
  std::vector<Encoded> arrays;
  for (const Array& chunk : chunks) arrays.push_back(Canonical(chunk));
  return {Concatenate(type, chunks, TestMemory()), wire::Chunked(arrays, TestMemory())};
}

// ---- Nested values

Sample ListView(Draw& d, const TypePtr& type, bool in_order) {
  const Field& element = type->children[0];
  const Array elements = RandomArray(d.random, element.type, 4 * d.rows + 3, element.nullable);
  const Integers sizes = d.Between(0, 3, d.rows);
  Integers offsets = d.Between(0, 4 * std::ssize(sizes), d.rows);
  Integers ends{0};
  Integers picks;
  for (int64_t row = 0; row < std::ssize(sizes); ++row) {
    if (in_order) offsets[row] = 4 * row;
    for (int64_t i = 0; i < sizes[row]; ++i) picks.push_back(offsets[row] + i);
    ends.push_back(std::ssize(picks));
  }
  const Encoded array =
      wire::ListView(Canonical(elements), Indices(offsets), Indices(sizes), d.ValidityChild());
  return {d.Masked({type, d.rows, {}, IntegersOf(ends, 4), {}, {Pick(elements, picks)}}),
          type->id == kMap ? wire::Map(array) : array};
}

TypePtr ListOf(TypeId element) { return MakeListType(kList, {"item", MakeType(element)}); }

Sample Map(Draw& d) {
  const TypePtr entry = MakeStructType({{"key", MakeType(kInt32), false}, {"value", Record()}});
  return ListView(d, MakeListType(kMap, {"entries", entry, false}), true);
}

Sample FixedSizeList(Draw& d) {
  return Stored(
      Values(d, MakeListType(kFixedSizeList, {"item", MakeType(kInt16)}, d.random() % 4), d.rows));
}

Sample Uuid(Draw& d) {
  const Array rows =
      Values(d, MakeListType(kFixedSizeList, {"item", MakeType(kUInt8), false}, 16), d.rows);
  return {rows, wire::Extension(Canonical(rows)), {{"ARROW:extension:name", "arrow.uuid"}}};
}

// ---- Variants

Sample Variants(const Draw& d, const std::string& keys, const Strings& values, Encoded array) {
  const Array rows = StructArray({{"metadata", Text(Strings(d.rows, keys), kBinaryView)},
                                  {"value", Text(values, kBinaryView)}});
  return {d.Masked(rows), std::move(array), VariantField(true).metadata};
}

enum class Shredding : uint8_t { kNone, kOuter, kInner, kInnerAlone };

// Rows are an int8, which may be shredded, or else true.
Sample Variant(Draw& d, Shredding shredding) {
  const std::string keys = "\x01\x00\x00"s;
  const Integers numbers = d.Between(0, 127, d.rows);
  Strings merged;
  std::vector<bool> is_typed;
  std::vector<bool> is_rest;
  for (const int64_t number : numbers) {
    const bool is_number = number % 3 != 0 || shredding == Shredding::kInnerAlone;
    merged.push_back(is_number ? std::string{'\x0c', static_cast<char>(number)} : "\x04");
    is_typed.push_back(is_number && shredding != Shredding::kNone);
    is_rest.push_back(!is_typed.back());
  }
  const Encoded typed = Canonical(WithValidity(Numbers(kNumberTypeOf<int8_t>, numbers), is_typed));
  const std::string dtype = DTypeMessage(3, MessageWriter().Number(1, 4).Number(2, 1));
  Encoded core = Encoded{"vortex.parquet.variant", d.rows}.With(
      d.ValidityChild(), wire::Constant(Text({keys}, kBinaryView), 0, d.rows));
  if (shredding != Shredding::kInnerAlone) {
    core.metadata = MessageWriter().Number(1, 1).Number(3, 1).Finish();
    core.Add(Canonical(WithValidity(Text(merged, kBinaryView), is_rest)));
  }
  if (shredding == Shredding::kOuter) {
    core = Encoded{"vortex.variant", d.rows, {}, MessageWriter().Blob(1, dtype).Finish()}.With(
        core, typed);
  } else if (shredding != Shredding::kNone) {
    core.metadata += MessageWriter().Blob(2, dtype).Finish();
    core.Add(typed);
  }
  return Variants(d, keys, merged, core);
}

std::string VariantScalar(const std::string& dtype, const std::string& scalar) {
  return MessageWriter().Blob(11, MessageWriter().Blob(1, dtype).Blob(2, scalar).Finish()).Finish();
}

// {"b": [true, null], "a": "x"}, where the second field is a variant of its own.
Encoded ConstantObject(uint64_t rows) {
  const std::string list =
      DTypeMessage(8, MessageWriter().Blob(1, DTypeMessage(2, MessageWriter().Number(1, 1))));
  const std::string dtype = DTypeMessage(
      7, MessageWriter().Blob(1, "b").Blob(1, "a").Blob(2, list).Blob(2, DTypeMessage(11, {})));
  const std::string fields =
      MessageWriter()
          .Blob(1, SerializeScalar(ListArray({0, 2}, BoolArray({true, std::nullopt})), 0))
          .Blob(1, VariantScalar(DTypeMessage(5, {}), SerializeScalar(Text({"x"}), 0)))
          .Finish();
  const std::string scalar = VariantScalar(dtype, MessageWriter().Blob(9, fields).Finish());
  return {"vortex.constant", rows, {}, "", {{Buffer::Own(scalar)}}};
}

Sample ConstantVariant(Draw& d) {
  d.valid.assign(d.rows, true);
  const std::string object = "\x02\x02\x01\x00\x07\x00\x09\x03\x02\x00\x01\x02\x04\x00\x05x"s;
  return Variants(d, "\x01\x02\x00\x01\x02"s + "ba", Strings(d.rows, object),
                  ConstantObject(d.rows));
}

// The same object as field "a" of another, whose keys are in another order and lack "b".
Sample ShreddedConstantVariant(Draw& d) {
  const Encoded core =
      Encoded{
          "vortex.parquet.variant", d.rows, {}, MessageWriter().Number(1, 1).Number(3, 1).Finish()}
          .With(d.ValidityChild(),
                wire::Constant(Text({"\x01\x01\x00\x01"s + 'a'}, kBinaryView), 0, d.rows),
                wire::Constant(TextArray({std::nullopt}, kBinaryView), 0, d.rows));
  const std::string dtype =
      DTypeMessage(7, MessageWriter().Blob(1, "a").Blob(2, DTypeMessage(11, {})));
  const std::string object =
      "\x02\x01\x00\x00\x10\x02\x02\x00\x01\x00\x02\x09\x05x\x03\x02\x00\x01\x02\x04\x00"s;
  return Variants(
      d, "\x01\x02\x00\x01\x02"s + "ab", Strings(d.rows, object),
      Encoded{"vortex.variant", d.rows, {}, MessageWriter().Blob(1, dtype).Finish()}.With(
          core, wire::Struct(d.rows, {ConstantObject(d.rows)}, {})));
}

// ---- Layouts

LayoutSpec InTwoChunks(Draw& d, const Array& array) {
  const uint64_t first = array.length / 3;
  return wire::ChunkedLayout(
      {d.file.Flat(Canonical(Slice(array, 0, first, TestMemory()))),
       d.file.Flat(Canonical(Slice(array, first, array.length - first, TestMemory())))});
}

Sample ChunkedLayout(Draw& d) {
  const std::vector<Array> chunks = Chunks(d, MakeType(kFloat64));
  std::vector<LayoutSpec> layouts;
  for (const Array& chunk : chunks) layouts.push_back(InTwoChunks(d, chunk));
  return {Concatenate(chunks[0].type, chunks, TestMemory()), wire::ChunkedLayout(layouts)};
}

Sample StructLayout(Draw& d) {
  const Array rows = d.Masked(Values(d, Record(), d.rows));
  std::optional<LayoutSpec> validity;
  if (const auto bits = d.ValidityChild()) validity = d.file.Flat(*bits);
  std::vector<LayoutSpec> fields;
  for (const Array& field : rows.children) fields.push_back(InTwoChunks(d, field));
  return {rows, wire::StructLayout(d.rows, validity, fields)};
}

Sample DictionaryLayout(Draw& d) {
  const Coded coded = DrawCodes(d, MakeType(kStringView), 40);
  LayoutSpec layout =
      wire::DictionaryLayout(d.file.Flat(Canonical(coded.values)), d.file.Flat(coded.codes), kU16);
  SetField(layout.metadata, 2, d.nullable ? 1 : 0);
  return {coded.rows, layout};
}

Sample ListLayout(Draw& d) {
  const Array rows = d.Masked(Values(d, ListOf(kInt64), d.rows));
  LayoutSpec layout{"vortex.list", d.rows, MessageWriter().Number(1, ToPType(kU32)).Finish()};
  layout.children = {InTwoChunks(d, rows.children[0]),
                     InTwoChunks(d, {MakeType(kUInt32), d.rows + 1, {}, rows.values})};
  if (const auto bits = d.ValidityChild()) layout.children.push_back(d.file.Flat(*bits));
  return {rows, layout};
}

constexpr auto kOtherCases = std::to_array<Case>({
    {"Null", [](Draw& d) { return Stored({MakeType(kNull), d.rows}); }},
    {"BoolSliced", Bits},
    {"ByteBool", ByteBool},
    {"VarBinSliced", VarBin},
    {"VarBinView", VarBinView},
    {"FsstSliced", [](Draw& d) { return Fsst(d, wire::Fsst); }},
    {"FsstLegacy", [](Draw& d) { return Fsst(d, wire::LegacyFsst); }},
    {"OnPairSliced", OnPair},
    {"ZstdStrings", [](Draw& d) { return ZstdStrings(d, ""); }},
    {"ZstdWithDictionary", [](Draw& d) { return ZstdStrings(d, "the furious deposits sleep"); }},
    {"ZstdBuffers", ZstdBuffers},
    {"ConstantNumber",
     [](Draw& d) { return Constant(d, MakeNumberType(FromPType(d.random() % 11))); }},
    {"ConstantDecimal", [](Draw& d) { return Constant(d, MakeDecimalType(kDecimal128, 38, 2)); }},
    {"ConstantRecord", [](Draw& d) { return Constant(d, Record()); }},
    {"MaskedConstant", MaskedConstant},
    {"DictionaryOfNumbers",
     [](Draw& d) { return Dictionary(d, MakeType(kInt64), d.Between(1, 9)); }},
    {"DictionaryOfStrings", [](Draw& d) { return Dictionary(d, MakeType(kStringView), 50); }},
    {"DictionaryOfRecords", [](Draw& d) { return Dictionary(d, Record(), 20); }},
    {"DictionaryFarLarger", [](Draw& d) { return Dictionary(d, MakeType(kFloat32), 5000); }},
    {"RunsOfNumbers", [](Draw& d) { return RunEnd(d, MakeNumberType(d.IntegerType())); }},
    {"RunsOfBools", [](Draw& d) { return RunEnd(d, MakeType(kBool)); }},
    {"RunsOfStrings", [](Draw& d) { return RunEnd(d, MakeType(kStringView)); }},
    {"SparseBools", [](Draw& d) { return Sparse(d, MakeType(kBool)); }},
    {"SparseStrings", [](Draw& d) { return Sparse(d, MakeType(kStringView)); }},
    {"ChunkedNumbers", [](Draw& d) { return Chunked(d, MakeType(kInt32)); }},
    {"ChunkedStrings", [](Draw& d) { return Chunked(d, MakeType(kStringView)); }},
    {"Time",
     [](Draw& d) {
       return Stored(Values(d, MakeTemporalType(kTime32, TimeUnit::kMilli), d.rows));
     }},
    {"Struct", [](Draw& d) { return Stored(Values(d, Record(), d.rows)); }},
    {"ListSliced", [](Draw& d) { return Stored(Values(d, ListOf(kInt16), d.rows)); }},
    {"ListViewInOrder", [](Draw& d) { return ListView(d, ListOf(kInt32), true); }},
    {"ListViewScattered", [](Draw& d) { return ListView(d, ListOf(kBinaryView), false); }},
    {"Map", Map},
    {"FixedSizeList", FixedSizeList},
    {"Uuid", Uuid},
    {"Variant", [](Draw& d) { return Variant(d, Shredding::kNone); }},
    {"VariantShredded", [](Draw& d) { return Variant(d, Shredding::kOuter); }},
    {"VariantWithTypedValue", [](Draw& d) { return Variant(d, Shredding::kInner); }},
    {"VariantWithOnlyTypedValue", [](Draw& d) { return Variant(d, Shredding::kInnerAlone); }},
    {"VariantConstant", ConstantVariant},
    {"VariantWithConstantField", ShreddedConstantVariant},
    {"ChunkedLayout", ChunkedLayout},
    {"StructLayout", StructLayout},
    {"DictionaryLayout", DictionaryLayout},
    {"ListLayout", ListLayout},
});

}  // namespace

std::span<const Case> OtherCases() { return kOtherCases; }

}  // namespace wimble::vortex
