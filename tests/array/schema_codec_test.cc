#include "array/schema_codec.h"

#include "array/categories.h"
#include "array/convert.h"
#include "support/arrays.h"

namespace wimble {
namespace {

using enum TypeId;

Schema Decode(std::string_view bytes) { return DecodeSchema(AsBytes(bytes), TestMemory()); }

Schema Collect(const std::vector<Array>& batches) {
  CategoryCollector collector({"", batches[0].type, false}, TestMemory());
  for (const Array& batch : batches) collector.Observe(batch);
  return collector.Finish();
}

Array BatchOf(const Array& values, bool ordered = false) {
  return StructArray({{"a", DictionaryArray(NumberArray<int8_t>({0}), values, ordered)}});
}

std::string CategoriesOf(const Schema& schema) {
  const auto& categories = schema.type->children[0].type->categories;
  return categories ? Print(*categories) : "none";
}

void ExpectSameFields(const Field& actual, const Field& expected) {
  ASSERT_TRUE(SameType(*actual.type, *expected.type));
  EXPECT_EQ(actual.metadata, expected.metadata);
  ASSERT_EQ(actual.type->categories == nullptr, expected.type->categories == nullptr);
  if (expected.type->categories) {
    EXPECT_TRUE(IsSound(*actual.type->categories));
    EXPECT_TRUE(SameRows(*actual.type->categories, *expected.type->categories));
  }
  for (size_t i = 0; i < actual.type->children.size(); ++i) {
    ExpectSameFields(actual.type->children[i], expected.type->children[i]);
  }
}

Schema RandomSchema(Random& random) {
  const TypePtr type =
      MakeStructType({{"a", RandomType(random), true, {{"key", "\xff"}, {"", ""}}},
                      {"", MakeDictionaryType(MakeType(kInt8), RandomType(random), true)}});
  return Collect({RandomArray(random, type, 5)});
}

TEST(CategoryCollectorTest, KeepsUnusedValuesInOrderOfAppearance) {
  const Array first = BatchOf(TextArray({"m", std::nullopt, "a"}));
  EXPECT_EQ(CategoriesOf(Collect({first, first, BatchOf(TextArray({"z", "m"}))})),
            R"(["m", "a", "z"])");
}

TEST(CategoryCollectorTest, ACategoricalComesBackFromPlainValues) {
  const Array column =
      DictionaryArray(NumberArray<int8_t>({2, 0}), TextArray({"s", "m", "l"}), true);
  const Array batch = StructArray({{"a", ListArray({0, 2}, column)}});
  const Schema stored = Decode(EncodeSchema(Collect({batch}), TestMemory()));
  const Array plain = Convert(batch, PlainType(batch.type), TestMemory());
  const Array back = Convert(plain, stored.type, TestMemory());
  EXPECT_TRUE(SameRows(back, batch));
  EXPECT_TRUE(SameRows(back.children[0].children[0].children[0], column.children[0]));
}

TEST(CategoryCollectorTest, GivesUpPastItsLimits) {
  std::vector<Array> batches;
  for (int i = 0; i < 128; ++i) batches.push_back(BatchOf(NumberArray<int32_t>({i})));
  EXPECT_NE(CategoriesOf(Collect(batches)), "none");
  batches.push_back(BatchOf(NumberArray<int32_t>({128})));
  batches.push_back(batches[0]);
  EXPECT_EQ(CategoriesOf(Collect(batches)), "none");

  const Array large = TextArray({std::string((1 << 20) + 1, 'x')});
  EXPECT_EQ(CategoriesOf(Collect({BatchOf(large)})), "none");
  EXPECT_NE(CategoriesOf(Collect({BatchOf(large, true)})), "none");
}

TEST(SchemaCodecTest, WritesTheDocumentedBytes) {
  const std::string_view bytes = "\x01\x12\x02+s\x18\x01\x22\x07\x0a\x02id\x12\x01l";
  EXPECT_EQ(EncodeSchema(MakeSchema({{"id", MakeType(kInt64)}}), TestMemory()), bytes);
  EXPECT_EQ(ToString(*Decode(std::string(bytes) + "\x78\x05").type), "struct<id: int64>");
}

TEST(SchemaCodecTest, RoundTripsAnySchema) {
  for (int seed = 0; seed < 500; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Schema schema = RandomSchema(random);
    ExpectSameFields(Decode(EncodeSchema(schema, TestMemory())), schema);
  }
}

TEST(SchemaCodecTest, RefusesBadCategoriesVersionsAndDepths) {
  std::string bytes = EncodeSchema(Collect({BatchOf(TextArray({"abc"}))}), TestMemory());
  bytes.back() = '\xff';
  EXPECT_THROW(Decode(bytes), CorruptError);
  EXPECT_THROW(Decode(""), CorruptError);
  EXPECT_THROW(Decode("\x02\x12\x02+s"), CorruptError);

  Schema deep{"", MakeType(kBool)};
  for (size_t i = 0; i < kMaxTypeDepth; ++i) deep = MakeSchema({deep});
  EXPECT_NO_THROW(Decode(EncodeSchema(deep, TestMemory())));
  EXPECT_THROW(Decode(EncodeSchema(MakeSchema({deep}), TestMemory())), LimitError);
}

TEST(SchemaCodecTest, DamageGivesAnErrorOrASoundSchema) {
  int refused = 0;
  Random random(3);
  for (int i = 0; i < 200; ++i) {
    const std::string intact = EncodeSchema(RandomSchema(random), TestMemory());
    for (int j = 0; j < 30; ++j) {
      std::string bytes = intact;
      bytes[random() % bytes.size()] = static_cast<char>(random());
      if (j % 8 == 0) bytes.resize(random() % bytes.size());
      try {
        const Schema schema = Decode(bytes);
        ExpectSameFields(Decode(EncodeSchema(schema, TestMemory())), schema);
      } catch (const CorruptError&) {
        ++refused;
      }
    }
  }
  EXPECT_GT(refused, 1000);
}

}  // namespace
}  // namespace wimble
