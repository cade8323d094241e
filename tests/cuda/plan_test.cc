// Which columns the kernels decode, and that the rows are the same whoever does.

#include <set>

#include "array/convert.h"
#include "cuda/harness.h"
#include "vortex/editions.h"
#include "vortex/stored_tree.h"

namespace wimble::cuda {
namespace {

using IdSet = std::set<std::string>;

// Of the cases that keep to the list of arrays, these alone fall back.
const std::map<std::string_view, std::string_view> kCasesBeyondTheKernels = {
    {"ConstantRecord", "vortex.constant of struct"},
    {"VariantConstant", "vortex.constant of struct"},
    {"DictionaryOfRecords", "vortex.dict of struct"},
    {"ListViewInOrder", "do not lie end to end"},
    {"Map", "do not lie end to end"},
    {"ListViewScattered", "do not lie end to end"},
    {"ListLayout", "the layout vortex.list"},
    {"Uuid", "no kernel makes fixed_size_binary"},
};

void AddArrayIds(const Outline& outline, bool is_array, IdSet& ids) {
  if (is_array) ids.emplace(outline.id);
  for (const Outline& child : outline.children) {
    AddArrayIds(child, is_array || outline.id == "vortex.flat", ids);
  }
}

IdSet ArrayIdsOf(const SourcePtr& source) {
  ReadSet reads(TestMemory(), Reuse::kSoon);
  const auto& reader = dynamic_cast<const vortex::Reader&>(*source->fragments[0]);
  IdSet ids;
  AddArrayIds(reader.ColumnLayout(0)->Describe(reads), false, ids);
  return ids;
}

TEST_P(OnDevice, TheKernelsDecodeExactlyWhatTheWriterKeepsTo) {
  using enum vortex::Nulls;
  const vortex::Permissions permissions(std::nullopt, true);
  const IdSet written(permissions.array_ids().begin(), permissions.array_ids().end());
  IdSet decoded;
  for (const auto cases : {vortex::NumberCases(), vortex::OtherCases()}) {
    for (const vortex::Case& one : cases) {
      for (const auto& [rows, nulls] :
           {std::pair(0, kSome), std::pair(1, kForbidden), std::pair(65, kAll),
            std::pair(1024, kForbidden), std::pair(2500, kSome)}) {
        SCOPED_TRACE(Format("{} of {} rows", one.name, rows));
        const SourcePtr source = OpenSource(FileOf(one, rows, nulls));
        const uint64_t count = rows;
        const DeviceBatch batch = Decode(source);
        ASSERT_TRUE(SameArrays(DownloadArray(batch.rows, TestMemory()), ScanOnHost(source)));
        if (count < 1024) continue;

        const IdSet ids = ArrayIdsOf(source);
        const std::string reason = batch.plan[0].fallback.value_or("");
        if (const auto beyond = kCasesBeyondTheKernels.find(one.name);
            beyond != kCasesBeyondTheKernels.end()) {
          EXPECT_NE(reason.find(beyond->second), std::string::npos) << reason;
        } else if (!std::ranges::includes(written, ids)) {
          EXPECT_TRUE(reason.starts_with("no kernel decodes ")) << reason;
        } else {
          ASSERT_EQ(reason, "");
          decoded.insert(ids.begin(), ids.end());
          for (const RowRange range : {RowRange{count - 1, count}, {1021, 1024}, {37, count - 3}}) {
            ASSERT_TRUE(KernelsAgree(source, {.row_range = range})) << range.begin;
          }
        }
      }
    }
  }
  // The cases' maps have gaps between their rows, which the writer's do not.
  Random random(12);
  const TypePtr entry = MakeStructType(
      {{"key", MakeType(TypeId::kInt32), false}, {"value", MakeType(TypeId::kBool)}});
  const Array maps =
      RandomArray(random, MakeListType(TypeId::kMap, {"entries", entry, false}), 999);
  const SourcePtr source = OpenSource(WriteForCuda(StructArray({{"v", maps}})));
  EXPECT_TRUE(KernelsAgree(source, {.row_range = RowRange{5, 990}}));
  decoded.merge(ArrayIdsOf(source));
  EXPECT_EQ(decoded, written);
}

// Those that Vortex lacks are stored as others, and only the CPU turns them back.
bool IsStoredAsItIs(const Type& type) {
  const bool lacked = type.id >= TypeId::kDayTimeInterval && type.id <= TypeId::kFixedSizeBinary;
  return !lacked && type.shape() != Shape::kListView && type.shape() < Shape::kDictionary &&
         std::ranges::all_of(
             type.children, [](const Field& child) { return IsStoredAsItIs(*child.type); });
}

TEST_P(OnDevice, WhatIsWrittenForAGpuComesBackInAnyType) {
  Random random(7);
  int by_kernels = 0;
  for (int round = 0; round < 150; ++round) {
    const TypePtr type = RandomType(random, {.max_depth = 2, .plain = round % 3 != 0});
    SCOPED_TRACE(ToString(*type));
    const uint64_t length = random() % 600;
    const Array rows = StructArray({{"v", RandomArray(random, type, length)}});
    const SourcePtr source = OpenSource(WriteForCuda(rows));
    const DeviceBatch batch = Decode(source);
    ASSERT_TRUE(SameArrays(DownloadArray(batch.rows, TestMemory()), rows));
    ASSERT_EQ(!batch.plan[0].fallback, IsStoredAsItIs(*type))
        << batch.plan[0].fallback.value_or("");
    if (batch.plan[0].fallback) continue;
    ASSERT_TRUE(KernelsAgree(source, {.row_range = RowRange{length / 3, length - length / 5}}));
    ++by_kernels;
  }
  EXPECT_GT(by_kernels, 60);
}

TEST_P(OnDevice, DictionaryLayoutsServeManyChunksOfCodes) {
  namespace wire = vortex::wire;
  for (const TypeId id : {TypeId::kStringView, TypeId::kFloat64}) {
    vortex::Draw draw(0, vortex::Nulls::kSome, 8);
    std::vector<vortex::LayoutSpec> dictionaries;
    for (const int64_t size : {1, 300, 17}) {
      std::vector<vortex::LayoutSpec> codes;
      for (const uint64_t rows : {700, 0, 2100}) {
        codes.push_back(
            draw.file.Flat(vortex::Plain(vortex::kU16, draw.Between(0, size - 1, rows))));
      }
      const Array values = RandomArray(draw.random, MakeType(id), size, size == 17);
      dictionaries.push_back(wire::DictionaryLayout(draw.file.Flat(vortex::Canonical(values)),
                                                    wire::ChunkedLayout(codes), vortex::kU16));
    }
    const SourcePtr source = OpenSource(
        draw.file.FinishTable({{"v", MakeType(id)}}, {wire::ChunkedLayout(dictionaries)}));
    EXPECT_TRUE(KernelsAgree(source));
    EXPECT_TRUE(KernelsAgree(source, {.row_range = RowRange{3000, 6001}}));
  }
}

TEST_P(OnDevice, OnlyAChunkThatIsReadMakesAColumnFallBack) {
  namespace wire = vortex::wire;
  const Encoded top = vortex::Plain(vortex::kI64, {1, -2, 3});
  const Encoded lower = vortex::Plain(vortex::kU64, {4, 5, 6});
  vortex::FileBuilder file;
  const SourcePtr source = OpenSource(
      file.FinishTable({{"wide", MakeDecimalType(TypeId::kDecimal128, 38, 0), false},
                        {"n", MakeType(TypeId::kInt64), false}},
                       {wire::ChunkedLayout({file.Flat(wire::DecimalParts(top, {})),
                                             file.Flat(wire::DecimalParts(top, {lower}))}),
                        file.Flat(wire::Sequence(vortex::kI64, 6, 0, 1))}));
  const DeviceBatch batch = Decode(source);
  EXPECT_EQ(batch.plan[0].fallback, "no kernel decodes vortex.decimal_byte_parts.v2");
  EXPECT_EQ(batch.plan[1].fallback, std::nullopt);
  EXPECT_TRUE(SameArrays(DownloadArray(batch.rows, TestMemory()), ScanOnHost(source)));
  EXPECT_TRUE(KernelsAgree(source, {.row_range = RowRange{0, 3}}));
}

}  // namespace
}  // namespace wimble::cuda
