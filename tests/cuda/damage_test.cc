// Whatever the bytes, the result is a typed error or sound rows. The emulator ends the process at
// any access that is out of bounds.

#include "array/utf8.h"
#include "cuda/harness.h"
#include "support/errors.h"

namespace wimble::cuda {
namespace {

TEST_P(OnDevice, WhatOnlyDecodingRevealsIsRefused) {
  namespace wire = vortex::wire;
  using vortex::Indices, vortex::kI32, vortex::kU64, vortex::Plain;
  const TypePtr& numbers = MakeType(TypeId::kInt32);
  const TypePtr& text = MakeType(TypeId::kStringView);
  const TypePtr lists = MakeListType(TypeId::kList, {"item", numbers, false});
  const Encoded three = Plain(kI32, {1, 2, 3});
  const auto bytes = [](std::string_view own) { return TestMemory().Copy(AsBytes(own)); };
  const auto patched = [&](const Encoded& indices) {
    return wire::BitPacked(kI32, 9, 0, {}, wire::Patches{indices, three}, {});
  };
  const auto view = [&](StringView own) {
    return wire::VarBinView(BufferOf(std::vector{own}), {bytes("twenty bytes of tex\xff")}, {});
  };
  // Code 0 is "ab", and code 1 is half of a character.
  const auto fsst = [&](std::string_view codes, const Encoded& lengths, const Encoded& offsets) {
    return wire::Fsst(BufferOf<uint64_t>({0x6261, 0xC3}), BufferOf<uint8_t>({2, 1}), bytes(codes),
                      lengths, offsets, {});
  };
  using namespace std::string_view_literals;
  const std::vector<std::tuple<TypePtr, Encoded, std::string_view>> cases = {
      {numbers, wire::Dictionary(Indices({0, 3}), false, three), "outside its dictionary"},
      {numbers, wire::Dictionary(Plain(kI32, {-1}), false, three), "outside its dictionary"},
      {numbers, wire::Dictionary(Plain(kU64, {1LL << 32}), false, three), "outside its dictionary"},
      {numbers, wire::Dictionary(Indices({0}), false, Plain(kI32, {})), "outside its dictionary"},
      {numbers, wire::RunEnd(9, Indices({5, 5, 9}), three), "out of order"},
      {numbers, wire::RunEnd(9, Indices({9, 5, 1}), three), "out of order"},
      {numbers, wire::RunEnd(9, Plain(kI32, {1, 2, -1}), three), "out of order"},
      {numbers, wire::RunEnd(9, Indices({2, 4, 8}), three), "runs end before"},
      {numbers, wire::RunEnd(9, Indices({}), Plain(kI32, {})), "runs end before"},
      {numbers, patched(Indices({1, 1, 2})), "out of order"},
      {numbers, patched(Plain(kI32, {1, 2, -7})), "out of order"},
      {lists, wire::List(three, Indices({0, 2, 1, 3}), {}), "offsets"},
      {lists, wire::List(three, Indices({1, 0, 3}), {}), "offsets"},
      {lists, wire::List(three, Indices({0, 4}), {}), "offsets"},
      {text, wire::VarBin(bytes("abc"), Indices({0, 200, 3}), {}), "offsets"},
      {text, wire::VarBin(bytes("abc"), Indices({0, 4}), {}), "offsets"},
      {text, wire::VarBin(bytes("é"), Indices({0, 1, 2}), {}), "not UTF-8"},
      {text, view({13, 0, 1, 0}), "outside its buffer"},
      {text, view({13, 0, 0, 8}), "outside its buffer"},
      {text, view({UINT32_MAX, 0, 0, 2}), "outside its buffer"},
      {text, view({13, 0, 0, 7}), "not UTF-8"},
      {text, view({1, 0x80}), "not UTF-8"},
      {text, fsst("\0\0"sv, Indices({1, 3}), Indices({0, 1, 2})), "stored lengths"},
      {text, fsst("\0\0"sv, Indices({2, 3}), Indices({0, 1, 2})), "stored lengths"},
      {text, fsst("\0\0"sv, Indices({2, 2}), Indices({0, 9, 2})), "stored lengths"},
      {text, fsst("\0\xff"sv, Indices({3}), Indices({0, 2})), "stored lengths"},
      {text, fsst("\0"sv, Indices({9}), Indices({0, 1})), "outgrow their codes"},
      {text, fsst("\0\0"sv, Plain(kU64, {-1, 5}), Indices({0, 1, 2})), "too long"},
      {text, fsst("\1\xff\xa9"sv, Indices({1, 1}), Indices({0, 1, 3})), "not UTF-8"},
  };
  for (const auto& [type, array, message] : cases) {
    const SourcePtr source = OneColumn(type, false, array);
    EXPECT_TRUE(Throws<CorruptError>([&] { Decode(source); }, message)) << array.id;
    EXPECT_TRUE(Throws<CorruptError>([&] { Decode(source); }, "test.vortex: column 'v': "));
  }
  EXPECT_TRUE(KernelsAgree(OneColumn(numbers, false, patched(Indices({1, 9, 70'000})))));
  EXPECT_TRUE(
      KernelsAgree(OneColumn(text, false, fsst("\1\xff\xa9"sv, Indices({2}), Indices({0, 3})))));
}

TEST_P(OnDevice, ChecksumsAreCheckedOnTheHost) {
  Random random(9);
  const Array values = RandomArray(random, MakeType(TypeId::kFloat64), 5000, false);
  std::string file = WriteForCuda(StructArray({{"v", values}}));
  file[100] ^= 1;
  EXPECT_TRUE(Throws<CorruptError>([&] { Decode(OpenSource(file)); }, "fail their checksum"));
}

bool AllTextIsUtf8(const Array& array) {
  for (uint64_t row = 0; array.type->is_utf8() && row < array.length; ++row) {
    if (!array.IsValid(row)) continue;
    if (!IsUtf8(TestMemory().Copy(AsBytes(array.BytesAt(row))).bytes())) return false;
  }
  return std::ranges::all_of(array.children, AllTextIsUtf8);
}

// These files have no checksums, so the damage reaches the kernels.
TEST_P(OnDevice, RandomDamageGivesAnErrorOrWhatTheCpuGives) {
  // With --gtest_shuffle, each repetition does other damage.
  Random random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed() : 10);
  int refused = 0;
  int read = 0;
  for (const auto cases : {vortex::NumberCases(), vortex::OtherCases()}) {
    for (const vortex::Case& one : cases) {
      const std::string file = FileOf(one, 300, vortex::Nulls::kSome);
      if (Decode(OpenSource(file)).plan[0].fallback) continue;
      const Region last = vortex::OpenBytes(file)->footer().segments.back();
      for (int round = 0; round < 60; ++round) {
        std::string damaged = file;
        // A segment's tree, which gives all the sizes, is at its end.
        const uint64_t reach = round % 2 == 0 ? last.offset + last.size - 8 : 300;
        for (uint64_t left = 1 + random() % 3; left != 0; --left) {
          const uint64_t back = random() % std::min(reach, last.offset + last.size - 8);
          char& byte = damaged[last.offset + last.size - 1 - back];
          byte = static_cast<char>(round % 3 == 0 ? 0xFF : byte ^ 1 << random() % 8);
        }
        SCOPED_TRACE(Format("{}, round {}", one.name, round));
        try {
          const SourcePtr source = OpenSource(damaged);
          const Array rows =
              DownloadArray(Decode(source, {.memory_limit = 1 << 24}).rows, TestMemory());
          ASSERT_TRUE(IsSound(rows));
          ASSERT_TRUE(AllTextIsUtf8(rows));
          ASSERT_TRUE(SameArrays(rows, ScanOnHost(source)));
          ++read;
        } catch (const Error& error) {
          ASSERT_NE(error.code(), ErrorCode::kStorage) << error.what();
          ++refused;
        }
      }
    }
  }
  EXPECT_GT(refused, 300);
  EXPECT_GT(read, 300);
}

}  // namespace
}  // namespace wimble::cuda
