#include "array/convert.h"

#include "array/builder.h"
#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;
using std::nullopt;

Array To(const Array& array, const TypePtr& type) {
  Array converted = Convert(array, type, TestMemory());
  EXPECT_EQ(converted.type, type);
  EXPECT_TRUE(IsSound(converted));
  return converted;
}

TypePtr DictionaryOf(TypePtr values, TypeId indices = kInt8, std::optional<Array> categories = {}) {
  Type type = *MakeDictionaryType(MakeType(indices), std::move(values));
  if (categories) type.categories = std::make_shared<const Array>(*categories);
  return MakeType(type);
}

TypePtr RunsOf(TypePtr values, TypeId ends = kInt32) {
  return MakeType(
      {.id = kRunEnd,
       .children = {{"run_ends", MakeType(ends), false}, {"values", std::move(values)}}});
}

TypePtr FixedBinary(uint32_t size) { return MakeType({.id = kFixedSizeBinary, .size = size}); }

// Another type for the same values, with each level's layout chosen afresh.
TypePtr Relaid(Random& random, const TypePtr& original) {
  Type type = *PlainType(original);
  const auto one_of = [&](std::initializer_list<TypeId> ids) {
    if (random() % 4 == 0) return;
    type.id = ids.begin()[random() % ids.size()];
    type.size = 0;
  };
  for (Field& child : type.children) {
    child.name += "'";
    child.type = Relaid(random, child.type);
  }
  if (type.is_utf8()) {
    one_of({kString, kLargeString, kStringView});
  } else if (type.is_text() || type.id == kFixedSizeBinary) {
    one_of({kBinary, kLargeBinary, kBinaryView});
  } else if (type.id >= kList && type.id <= kMap) {
    one_of({kList, kLargeList, kListView, kLargeListView});
  } else if (type.is_decimal() && type.precision <= 38) {
    one_of({kDecimal128, kDecimal256});
  }
  const uint64_t wrapping = random() % 6;
  if (wrapping == 0) return DictionaryOf(MakeType(type), kUInt16);
  return wrapping == 1 ? RunsOf(MakeType(type), kInt64) : MakeType(type);
}

TEST(ConvertTest, KeepsTheRowsOfAnyArrayThereAndBack) {
  for (int seed = 0; seed < 2500; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const TypePtr type = RandomType(random);
    const Array array = RandomArray(random, type, random() % 40);
    ASSERT_TRUE(IsSound(array));
    ASSERT_TRUE(SameRows(To(array, PlainType(type)), array));
    const Array relaid = To(array, Relaid(random, type));
    ASSERT_TRUE(SameRows(relaid, array));
    ASSERT_TRUE(SameRows(To(relaid, type), array));
  }
}

TEST(ConvertTest, RefusesWhatWouldChangeValues) {
  const std::pair<TypePtr, TypePtr> kPairs[] = {
      {MakeType(kInt32), MakeType(kInt64)},
      {MakeType(kBinary), MakeType(kString)},
      {MakeType(kDate32), MakeType(kUInt32)},
      {FixedBinary(2), FixedBinary(3)},
      {MakeTemporalType(kTimestamp, TimeUnit::kSecond),
       MakeTemporalType(kTimestamp, TimeUnit::kNano)},
      {MakeDecimalType(kDecimal128, 10, 2), MakeDecimalType(kDecimal128, 9, 2)},
      {MakeDecimalType(kDecimal128, 10, 2), MakeDecimalType(kDecimal128, 12, 3)},
      {MakeStructType({}), MakeStructType({{"a", MakeType(kBool)}})}};
  for (const auto& [from, to] : kPairs) {
    EXPECT_FALSE(CanConvert(*from, *to)) << ToString(*from);
    EXPECT_THROW(To(MakeNulls(from, 1, TestMemory()), to), InvalidArgumentError);
  }
}

TEST(ConvertTest, AMapTakesANullKeyOnlyFromBeneathANull) {
  const Array entries =
      StructArray({{"key", TextArray({"a", std::nullopt})}, {"value", TextArray({"b", "c"})}});
  const TypePtr map = MakeListType(kMap, {"entries", entries.type, false});
  const Array lists = ListArray({0, 1, 2}, entries);
  EXPECT_THROW(To(lists, map), InvalidArgumentError);
  const Array hidden = WithValidity(lists, {true, false});
  EXPECT_TRUE(SameRows(To(hidden, map), hidden));
  EXPECT_EQ(To(hidden, map).children[0].length, 1U);
}

TEST(ConvertTest, SharesBuffersWhereItCan) {
  const Array list = ListArray({1, 2}, TextArray({"a", "b"}));
  const Array renamed = To(list, MakeListType(kList, {"element", MakeType(kString), false}));
  EXPECT_EQ(renamed.values.data(), list.values.data());
  EXPECT_EQ(renamed.children[0].values.data(), list.children[0].values.data());

  const Array days = NumberArray<int32_t>({1, nullopt});
  EXPECT_EQ(To(days, MakeType(kDate32)).values.data(), days.values.data());
}

TEST(ConvertTest, ViewsShareUnpaddedTextWithoutReadingPastIt) {
  Array text = TextArray({"a string too long to inline", "twelve bytes", "end", ""});
  const std::vector<uint8_t> bare(text.data[0].data(), text.data[0].data() + text.data[0].size());
  text.data[0] = Buffer(nullptr, bare.data(), bare.size());
  const Array views = To(text, MakeType(kStringView));
  EXPECT_TRUE(SameRows(views, text));
  EXPECT_EQ(views.data[0].data(), bare.data());
}

TEST(ConvertTest, OnlyRowsThatShowMustHaveTheFixedSize) {
  const Array text = TextArray({"ab", "xyz", "cd"}, kBinary);
  const Array lists = ListArray({0, 2, 5, 7}, NumberArray<int8_t>({1, 2, 0, 0, 0, 3, 4}));
  const std::pair<Array, TypePtr> kCases[] = {
      {text, FixedBinary(2)}, {lists, MakeListType(kFixedSizeList, {"", MakeType(kInt8)}, 2)}};
  for (const auto& [array, type] : kCases) {
    EXPECT_THROW(To(array, type), InvalidArgumentError);
    const Array with_null = WithValidity(array, {true, false, true});
    EXPECT_TRUE(SameRows(To(with_null, type), with_null));
    const Array hidden = WithValidity(StructArray({{"a", array}}), {true, false, true});
    EXPECT_TRUE(SameRows(To(hidden, MakeStructType({{"a", type}})), hidden));
  }
}

TEST(ConvertTest, SplitsAndJoinsIntervalsAndFixedBinaries) {
  const Array parts = WithValidity(StructArray({{"months", NumberArray<int32_t>({1, nullopt})},
                                                {"days", NumberArray<int32_t>({-2, 0})},
                                                {"nanos", NumberArray<int64_t>({3, 0})}}),
                                   {true, false});
  const Array joined = To(parts, MakeType(kMonthDayNanoInterval));
  EXPECT_EQ(joined.BytesAt(0), std::string_view("\1\0\0\0\xfe\xff\xff\xff\3\0\0\0\0\0\0\0", 16));
  EXPECT_TRUE(SameRows(To(joined, parts.type), parts));
  EXPECT_THROW(To(WithValidity(parts, {}), joined.type), InvalidArgumentError);

  const Array fixed = To(TextArray({"ab", nullopt}, kBinaryView), FixedBinary(2));
  const Array bytes = To(fixed, MakeListType(kFixedSizeList, {"", MakeType(kUInt8)}, 2));
  EXPECT_EQ(Print(bytes), "[[97, 98], null]");
  EXPECT_TRUE(SameRows(To(bytes, fixed.type), fixed));
}

TEST(ConvertTest, ADictionaryStartsFromItsCategories) {
  const Array categories = TextArray({"low", "high"});
  const TypePtr type = DictionaryOf(categories.type, kInt8, categories);
  const Array known = To(TextArray({"high", nullopt}), type);
  EXPECT_EQ(known.children[0].data[0].data(), categories.data[0].data());
  EXPECT_EQ(known.CountNulls(), 1);
  EXPECT_EQ(Print(To(TextArray({"z", "high", "a", "z"}), type).children[0]),
            R"(["low", "high", "z", "a"])");

  const Array hidden =
      WithValidity(StructArray({{"a", TextArray({"low", "junk"})}}), {true, false});
  EXPECT_EQ(To(hidden, MakeStructType({{"a", type}})).children[0].children[0].length, 2);
}

TEST(ConvertTest, DictionariesAndRunsCompareBits) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Array floats = NumberArray<double>({0.0, -0.0, nan, nan, nullopt, nullopt, 0.0});
  EXPECT_EQ(To(floats, DictionaryOf(floats.type)).children[0].length, 3);
  EXPECT_EQ(Print(To(floats, RunsOf(floats.type)).children[0]), "[1, 2, 4, 6, 7]");

  const Array lists = ListArray({0, 2, 4, 5}, WithValidity(NumberArray<int8_t>({1, 8, 1, 9, 1}),
                                                           {true, false, true, false, true}));
  EXPECT_EQ(Print(To(lists, DictionaryOf(lists.type)).children[0]), "[[1, null], [1]]");
  EXPECT_EQ(Print(To(lists, RunsOf(lists.type)).children[0]), "[2, 3]");
}

TEST(ConvertTest, ThrowsCapacityErrorJustPastEachLimit) {
  std::vector<std::optional<int32_t>> rows;
  for (int i = 0; i < 128; ++i) rows.emplace_back(i);
  const TypePtr type = DictionaryOf(MakeType(kInt32));
  EXPECT_TRUE(SameRows(To(NumberArray(rows), type), NumberArray(rows)));
  rows.emplace_back(128);
  EXPECT_THROW(To(NumberArray(rows), type), CapacityError);

  const TypePtr runs = RunsOf(MakeType(kNull), kInt16);
  EXPECT_EQ(Print(To({MakeType(kNull), 32767}, runs).children[0]), "[32767]");
  EXPECT_THROW(To({MakeType(kNull), 32768}, runs), CapacityError);

  const Array huge =
      ListArray({0, int64_t{1} << 31}, {MakeType(kNull), uint64_t{1} << 31}, kLargeList);
  EXPECT_THROW(To(huge, MakeListType(kList, {"", MakeType(kNull)})), CapacityError);
  EXPECT_THROW(To(huge, MakeListType(kListView, {"", MakeType(kNull)})), CapacityError);
}

TEST(ConvertTest, ANullIndexBringsNoText) {
  const Array values = TextArray({std::string(1000, 'x'), "b", "c"});
  for (const size_t length : {2, 100}) {
    std::vector<std::optional<int8_t>> indices(length);
    indices.back() = 1;
    EXPECT_EQ(To(DictionaryArray(NumberArray(indices), values), values.type).data[0].size(), 1);
  }
}

TEST(ConvertTest, ExpandsLongRuns) {
  const Array runs{
      .type = RunsOf(MakeType(kString)),
      .length = 9000,
      .children = {NumberArray<int32_t>({4096, 4097, 9000}), TextArray({"a", nullopt, "c"})}};
  EXPECT_TRUE(SameRows(To(runs, MakeType(kStringView)), runs));
}

}  // namespace
}  // namespace wimble
