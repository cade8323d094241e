#include "array/builder.h"

#include "array/flat_builders.h"
#include "array/nested_builders.h"
#include "array/text_builder.h"
#include "array/utf8.h"
#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;

// Appends rows of `source` in one of the ways that there are, to both.
void AppendSomehow(Random& random, const Array& source, Builder& builder,
                   std::vector<std::string>& expected) {
  const std::vector<std::string> rows = PrintRows(source);
  const uint64_t begin = random() % (source.length + 1);
  std::vector<uint32_t> picks;
  switch (random() % 5) {
    case 0:
      builder.Append(source, RowRange{begin, source.length});
      expected.insert(expected.end(), rows.begin() + begin, rows.end());
      break;
    case 1:
      for (uint32_t row = begin; row < source.length; row += 1 + random() % 3) {
        picks.push_back(row - begin);
        expected.push_back(rows[row]);
      }
      builder.Append(source, Rows(begin, picks));
      break;
    case 2:
      picks.resize(2 * begin);
      for (uint32_t& pick : picks) expected.push_back(rows[pick = random() % source.length]);
      builder.AppendPicked(source, picks);
      break;
    case 3:
      builder.AppendNulls(begin);
      expected.resize(expected.size() + begin, "null");
      break;
    default:
      Bitmap valid(TestMemory());
      for (const std::string& row : rows) {
        valid.Push(random() % 3 != 0);
        expected.push_back(valid[valid.size() - 1] ? row : "null");
      }
      builder.Append(source);
      builder.ApplyValidity(valid);
  }
}

TEST(BuilderTest, CollectsRowsOfAnyPlainType) {
  for (int seed = 0; seed < 800; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TypePtr type = RandomType(random, {.max_depth = 2, .plain = true});
    const auto builder = MakeBuilder(type, TestMemory());
    if (seed % 2 == 0) builder->Reserve(random() % 1000);
    std::vector<std::string> expected;
    for (int step = seed % 6; step > 0; --step) {
      const TypePtr& layout =
          type->is_text() ? MakeType(std::array{kBinary, kLargeBinary, kBinaryView}[random() % 3])
                          : type;
      const uint64_t length = random() % (type->is_text() ? 1500 : 70);
      AppendSomehow(random, RandomArray(random, layout, length), *builder, expected);
    }
    const Array array = builder->Finish();
    ASSERT_TRUE(IsSound(array));
    ASSERT_EQ(PrintRows(array), expected);
    ASSERT_EQ(array.validity.empty(), array.CountNulls() == 0 || type->id == kNull);
  }
}

TEST(BuilderTest, MixesJoinedAndSingleStrings) {
  for (int seed = 0; seed < 120; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TypePtr& type = MakeType(std::array{kString, kLargeString, kStringView}[seed % 3]);
    const auto builder = MakeBuilder(type, TestMemory());
    if (seed % 2 == 0) builder->Reserve(random() % 1000);
    std::vector<std::optional<std::string>> all;
    for (int step = 0; step <= seed % 5; ++step) {
      std::vector<std::optional<std::string>> rows(random() % (random() % 2 == 0 ? 4 : 600));
      for (auto& row : rows) row.emplace(random() % 30, 'a' + random() % 26);
      all.insert(all.end(), rows.begin(), rows.end());
      const Array joined = TextArray(rows);
      if (random() % 3 == 0) {
        for (const auto& row : rows) builder->As<TextBuilder>().AppendString(*row);
      } else {
        builder->As<TextBuilder>().AppendJoined(joined.data[0],
                                                {joined.values.As<uint32_t>(), rows.size() + 1});
      }
    }
    const Array array = builder->Finish();
    ASSERT_TRUE(IsSound(array));
    ASSERT_TRUE(SameRows(array, TextArray(all)));
  }
}

TEST(BuilderTest, PicksManyRowsOfFewStrings) {
  for (int seed = 0; seed < 400; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto builder =
        MakeBuilder(MakeType(seed % 2 == 0 ? kString : kLargeString), TestMemory());
    std::vector<std::optional<std::string>> expected;
    for (int dictionary = 0; dictionary < 3; ++dictionary) {
      const size_t longest = std::array{0, 1, 3, 4, 8, 9, 16, 17, 32, 33, 64, 65}[random() % 12];
      const bool alike = random() % 3 == 0;
      std::vector<std::optional<std::string>> values(std::array{1, 3, 16, 17, 300}[random() % 5]);
      for (auto& value : values) {
        value.emplace(alike ? longest : random() % (longest + 1), 'a');
        for (char& letter : *value) letter = static_cast<char>('a' + random() % 26);
      }
      if (random() % 4 == 0) values.back().reset();
      const Array source =
          TextArray(values, std::array{kString, kLargeString, kStringView}[random() % 3]);
      for (const size_t count : {random() % 1500, random() % 20}) {
        std::vector<uint32_t> picks(count);
        for (uint32_t& pick : picks) expected.push_back(values[pick = random() % values.size()]);
        builder->AppendPicked(source, picks);
      }
    }
    const Array built = builder->Finish();
    ASSERT_TRUE(IsSound(built));
    ASSERT_TRUE(SameRows(built, TextArray(expected)));
  }
}

TEST(BuilderTest, ASparseTakeOfViewsDoesNotPinTheText) {
  const Array source = TextArray({1000, std::string(100, 'x')}, kStringView);
  EXPECT_LT(Take(source, std::vector<uint32_t>{7}, TestMemory()).size_bytes(), 200);
}

TEST(BuilderTest, FillsListsThroughTheirElements) {
  const auto builder = MakeBuilder(MakeListType(kList, {"item", MakeType(kInt64)}), TestMemory());
  auto& lists = builder->As<ListBuilder>();
  const int8_t values[] = {-1, 2, 3};
  lists.elements().As<FixedBuilder>().AppendIntegers(kNumberTypeOf<int8_t>, values, 3);
  lists.AppendList(1);
  lists.AppendBlanks(1);
  lists.AppendLists(std::vector<uint64_t>{10, 12, 12});
  EXPECT_EQ(Print(builder->Finish()), "[[-1], [], [2, 3], []]");
}

TEST(BuilderTest, RefusesTooManyElementsAndTypesThatAreNotPlain) {
  const Array half = ListArray({0, 1 << 30}, {MakeType(kNull), 1 << 30});
  EXPECT_THROW(Concatenate(half.type, std::vector{half, half}, TestMemory()), CapacityError);
  EXPECT_THROW(MakeBuilder(MakeDictionaryType(MakeType(kInt8), half.type), TestMemory()),
               InvalidArgumentError);
}

TEST(ArrayTest, SlicesAnyType) {
  for (int seed = 0; seed < 1000; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TypePtr type = RandomType(random);
    const Array array = RandomArray(random, type, random() % 80);
    const std::vector<std::string> rows = PrintRows(array);
    const int64_t begin = random() % (array.length + 1);
    const int64_t count = random() % (array.length - begin + 1);
    const Array slice = Slice(array, begin, count, TestMemory());
    ASSERT_TRUE(IsSound(slice));
    ASSERT_EQ(PrintRows(slice), std::vector(rows.begin() + begin, rows.begin() + begin + count));
  }
}

TEST(ArrayTest, AFieldIsNullWhereItsStructIs) {
  const Array parent = WithValidity(StructArray({{"a", NumberArray<int8_t>({1, 2, std::nullopt})}}),
                                    {false, true, true});
  EXPECT_EQ(Print(StructField(parent, 0, TestMemory())), "[null, 2, null]");
}

TEST(TypeTest, PlainTypesHaveNoEncodingsAtAnyDepth) {
  const TypePtr type = MakeListType(
      kLargeListView, {"x", MakeDictionaryType(MakeType(kInt8), MakeType(kString)), false});
  const TypePtr plain = PlainType(type);
  EXPECT_EQ(ToString(*plain), "large_list<x: string not null>");
  EXPECT_EQ(PlainType(plain), plain);
  EXPECT_FALSE(SameType(*plain, *MakeListType(kLargeList, {"x", MakeType(kString)})));
}

TEST(Utf8Test, AnOffsetMayNotSplitACharacter) {
  EXPECT_TRUE(IsUtf8(AsBytes("aé"), std::vector<uint32_t>{0, 1, 3, 3}));
  EXPECT_FALSE(IsUtf8(AsBytes("aé"), std::vector<uint32_t>{0, 2, 3}));
  EXPECT_FALSE(IsUtf8(AsBytes("a\xC3")));
}

}  // namespace
}  // namespace wimble
