// The kernels against the CPU's decoders, over every width, type and edge.

#include "array/utf8.h"
#include "codecs/alp_powers.h"
#include "cuda/harness.h"
#include "vortex/stored_tree.h"

namespace wimble::cuda {
namespace {

namespace wire = vortex::wire;
using vortex::Nulls;

// Any bytes at all are packed blocks.
Encoded RandomPacked(Random& random, NumberType type, unsigned bit_width, uint64_t rows) {
  const Buffer bytes =
      TestMemory().Allocate(CeilDiv(rows, kBlockRows) * PackedBlockSize(bit_width));
  std::generate_n(bytes.Mutable<uint64_t>(), bytes.size() / 8, std::ref(random));
  return wire::BitPacked(type, rows, bit_width, bytes, {}, {});
}

struct Columns {
  void Add(const TypePtr& type, const Encoded& array) {
    fields.push_back({Format("{} {}", array.id, fields.size()), type, false});
    layouts.push_back(file.Flat(array));
  }
  void Add(const Encoded& array) { Add(MakeNumberType(array.number), array); }
  SourcePtr Open() { return OpenSource(file.FinishTable(fields, layouts)); }

  vortex::FileBuilder file;
  std::vector<Field> fields;
  std::vector<vortex::LayoutSpec> layouts;
};

TEST_P(OnDevice, UnpacksEveryWidthOfEveryTypeThroughEveryTransform) {
  Random random(1);
  for (const uint8_t width : {1, 2, 4, 8}) {
    const NumberType plain{NumberKind::kUnsigned, width};
    const NumberType with_sign{NumberKind::kSigned, width};
    // Whole tiles go by vectors if the output is aligned, and the others value by value.
    const uint64_t rows = 2 * Unpack::kTileSize / width + 77;
    Columns columns;
    for (unsigned bits = 0; bits <= plain.bits(); ++bits) {
      const Encoded packed = RandomPacked(random, plain, bits, rows);
      columns.Add(packed);
      columns.Add(
          wire::FrameOfReference(with_sign.max() - 3, RandomPacked(random, with_sign, bits, rows)));
      const Encoded folded = wire::FrameOfReference(
          with_sign.min() + 5, wire::ZigZag(wire::FrameOfReference(plain.max() - 9, packed)));
      columns.Add(folded);
      if (bits % 8 < 2) {
        columns.Add(MakeDecimalType(TypeId::kDecimal128, 38, 0), wire::DecimalParts(folded, {}));
      }
    }
    const SourcePtr source = columns.Open();
    for (const RowRange range : {RowRange{0, rows}, {1040, rows}, {1, rows - 77}, {1023, 1025}}) {
      EXPECT_TRUE(KernelsAgree(source, {.row_range = range})) << +width << " from " << range.begin;
    }
  }
}

TEST_P(OnDevice, ScalesByEveryPowerAsTheCpuDoes) {
  Random random(2);
  for (const uint8_t width : {4, 8}) {
    const NumberType integer{NumberKind::kSigned, width};
    const unsigned powers = width == 4 ? kAlpFloat32Powers : kAlpPowers.size();
    Columns columns;
    for (unsigned exponent = 0; exponent < powers; ++exponent) {
      for (const unsigned factor : {0U, exponent, powers - 1}) {
        const Encoded packed = RandomPacked(random, integer, 1 + random() % integer.bits(),
                                            Unpack::kTileSize / width + 9);
        columns.Add(wire::Alp(exponent, factor, wire::FrameOfReference(-12'345, packed), {}));
      }
    }
    EXPECT_TRUE(KernelsAgree(columns.Open()));
  }
}

TEST_P(OnDevice, TransformsPassThroughDictionariesRunsAndPatches) {
  using vortex::Indices, vortex::kI32, vortex::kU32, vortex::Plain;
  const Encoded values = Plain(kU32, {7, 0, 4'000'000'000});
  const Encoded patched = wire::BitPacked(kU32, 5, 2, vortex::Pack(kU32, 2, {1, 2, 3, 0, 1}),
                                          wire::Patches{Indices({0, 3, 4}), values}, {});
  Columns columns;
  for (const Encoded& inner :
       {wire::Dictionary(Indices({2, 0, 1, 1, 2}), false, values), patched,
        wire::RunEnd(5, Indices({2, 3, 5}), values), wire::Sequence(kU32, 5, 3, -2),
        wire::Constant(vortex::Numbers(kU32, {9}), 0, 5)}) {
    columns.Add(wire::Alp(3, 1, wire::FrameOfReference(-50, wire::ZigZag(inner)), {}));
    columns.Add(MakeDecimalType(TypeId::kDecimal256, 60, 1),
                wire::DecimalParts(wire::ZigZag(inner), {}));
  }
  EXPECT_TRUE(KernelsAgree(columns.Open()));
}

TEST_P(OnDevice, DecimalsTakeAnyWidthFromAnyOther) {
  const TypePtr stored = MakeDecimalType(TypeId::kDecimal128, 9, 2);
  for (const size_t width : {1, 2, 4, 8, 16, 32}) {
    const SourcePtr source =
        OneColumn(stored, false, wire::Decimal(width, IntegersOf({-128, -1, 0, 127}, width), {}));
    for (const TypeId id :
         {TypeId::kDecimal32, TypeId::kDecimal64, TypeId::kDecimal128, TypeId::kDecimal256}) {
      EXPECT_TRUE(KernelsAgree(source, {.schema = MakeSchema({{"v", MakeDecimalType(id, 9, 2)}})}));
    }
  }
}

TEST_P(OnDevice, ChunksShareBitmapWordsAtEveryOffset) {
  Random random(3);
  vortex::FileBuilder file;
  std::vector<vortex::LayoutSpec> chunks;
  for (uint64_t rows = 0; rows < 70; ++rows) {
    chunks.push_back(
        file.Flat(vortex::Canonical(RandomArray(random, MakeType(TypeId::kBool), rows))));
  }
  const SourcePtr source =
      OpenSource(file.FinishTable({{"v", MakeType(TypeId::kBool)}}, {wire::ChunkedLayout(chunks)}));
  for (uint64_t first = 0; first < 33; ++first) {
    const DecodeOptions options{.row_range = RowRange{first, source->row_count() - first}};
    EXPECT_TRUE(KernelsAgree(source, options));
    EXPECT_EQ(Decode(source, options).rows.children[0].null_count,
              ScanOnHost(source, options).children[0].CountNulls());
  }
}

TEST_P(OnDevice, StringsOfEverySizeTakeEveryLayout) {
  Random random(4);
  std::vector<std::optional<std::string>> words;
  std::vector<std::optional<std::string>> few;
  std::vector<std::optional<std::string>> noise;
  for (size_t row = 0; row < 1500; ++row) {
    std::string text;
    const size_t size = row == 700 ? 5000 : row / 256 == 1 ? 0 : row % 41;
    while (text.size() < size) text += random() % 3 == 0 ? "é" : random() % 2 == 0 ? "words " : "x";
    words.push_back(row % 7 == 0 ? std::nullopt : std::optional(text));
    few.push_back(words[row % 30]);
    std::generate(text.begin(), text.end(), std::ref(random));
    noise.emplace_back(text);
  }
  const SourcePtr source = OpenSource(WriteForCuda(StructArray({
      {"words", TextArray(words)},
      {"few", TextArray(few)},
      {"same", TextArray({words.size(), "longer than a view holds"})},
      {"noise", TextArray(noise, TypeId::kBinary)},
  })));
  using enum TypeId;
  for (const auto& [text, bytes] :
       {std::pair(kString, kBinary), std::pair(kLargeString, kLargeBinary),
        std::pair(kStringView, kBinaryView)}) {
    const Schema schema = MakeSchema({{"words", MakeType(text)},
                                      {"few", MakeType(text)},
                                      {"same", MakeType(text)},
                                      {"noise", MakeType(bytes)}});
    for (const RowRange rows : {RowRange{0, 1500}, {255, 1025}, {256, 512}, {700, 701}}) {
      EXPECT_TRUE(KernelsAgree(source, {.row_range = rows, .schema = schema}));
    }
  }
}

TEST_P(OnDevice, TextIsSpreadOverBuffersThatViewsCanReach) {
  Random random(5);
  vortex::FileBuilder file;
  std::vector<vortex::LayoutSpec> chunks;
  const TypePtr& views = MakeType(TypeId::kStringView);
  for (int chunk = 0; chunk < 20; ++chunk) {
    std::vector<std::optional<std::string>> rows;
    while (rows.size() < 9) rows.emplace_back(std::string(random() % 60, 'a' + random() % 26));
    chunks.push_back(file.Flat(vortex::Canonical(TextArray(rows, TypeId::kStringView))));
  }
  const SourcePtr source =
      OpenSource(file.FinishTable({{"v", views}}, {wire::ChunkedLayout(chunks)}));
  EXPECT_GT(Decode(source, {.text_buffer_size = 640}).rows.children[0].data.size(), 5);
  EXPECT_TRUE(KernelsAgree(source, {.text_buffer_size = 640}));
  EXPECT_TRUE(KernelsAgree(
      source, {.schema = MakeSchema({{"v", MakeType(TypeId::kString)}}), .text_buffer_size = 640}));
  EXPECT_TRUE(Decode(source, {.text_buffer_size = 16}).plan[0].fallback);
}

TEST_P(OnDevice, ALongSegmentIsDecodedInPieces) {
  constexpr int64_t kRows = (1 << 20) + 3000;
  Random random(6);
  Columns columns;
  columns.Add(RandomPacked(random, kNumberTypeOf<uint8_t>, 3, kRows));
  columns.Add(wire::RunEnd(kRows, vortex::Indices({5, 1 << 20, kRows - 1, kRows}),
                           vortex::Plain(vortex::kU16, {1, 2, 3, 4})));
  EXPECT_TRUE(KernelsAgree(columns.Open(), {.row_range = RowRange{7, kRows}}));
}

TEST(Kernels, JudgeUtf8AsTheCpuDoes) {
  constexpr uint8_t kEdges[] = {0, 0x7F, 0x80, 0x8F, 0x90, 0x9F, 0xA0, 0xBF, 0xC0, 0xC2, 0xFF};
  const Buffer text = TestMemory().AllocateZeroed(16);
  uint8_t* const bytes = text.Mutable() + 8;
  for (unsigned lead = 0; lead < 256; ++lead) {
    for (const uint8_t second : kEdges) {
      for (const uint8_t third : kEdges) {
        for (const uint8_t fourth : {0x7F, 0x80, 0xBF, 0xC0}) {
          StoreAt(bytes, std::array<uint8_t, 4>{static_cast<uint8_t>(lead), second, third, fourth});
          for (const size_t end : {9, 10, 11, 12, 16}) {
            if (HoldsUtf8(SpanOf(text), 0, end) == IsUtf8(text.bytes().first(end))) continue;
            FAIL() << std::hex << LoadAt<uint32_t>(bytes) << " cut at " << end;
          }
        }
      }
    }
  }
}

}  // namespace
}  // namespace wimble::cuda
