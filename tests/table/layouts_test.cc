#include "table/read/layouts.h"

#include <gtest/gtest.h>

#include <thread>

#include "table/fields.h"

namespace wimble::table {
namespace {

// id 0, point 1 {x 2, y 3}, name 5. Field 4 has been dropped.
FieldList EvolvedFields() {
  const TypePtr& number = MakeType(TypeId::kInt64);
  FieldList list =
      lance::NumberFields(MakeSchema({{"id", number},
                                      {"point", MakeStructType({{"x", number}, {"y", number}})},
                                      {"dropped", number},
                                      {"name", MakeType(TypeId::kString)}}));
  list.fields.erase(list.fields.begin() + 2);
  return list;
}

std::vector<const SchemaField*> Pick(const FieldList& list, std::initializer_list<size_t> columns) {
  std::vector<const SchemaField*> projection;
  for (const size_t column : columns) projection.push_back(&list.fields[column]);
  return projection;
}

DataFileEntry FileOf(std::vector<int32_t> fields, std::vector<int32_t> columns,
                     uint32_t minor = 2) {
  return {"any.lance", std::move(fields), std::move(columns), 2, minor};
}

// "[0:0] [1:- 2:1 3:2] -": each field's ID and column, or a dash for none.
std::string Spell(const FileLayout& layout, bool with_keys = false) {
  std::string text;
  for (const std::optional<MappedField>& mapped : layout) {
    std::string own;
    if (mapped) {
      VisitFields({&mapped->field, 1}, [&](const SchemaField& field) {
        own += Format(" {}:{}", field.id, field.column ? std::to_string(*field.column) : "-");
      });
      if (with_keys) own += Format(" {} {}", mapped->key.object, mapped->key.part);
    }
    text += mapped ? Format(" [{}]", own.substr(1)) : " -";
  }
  return text.substr(1);
}

// Each has a layout of its own.
std::vector<DataFileEntry> ManyFiles(int32_t count) {
  std::vector<DataFileEntry> files;
  for (int32_t i = 0; i < count; ++i)
    files.push_back(FileOf({0, 3, 5}, {i / 2, i / 2 + 1, 99}, i % 2 + 1));
  return files;
}

TEST(Layouts, FollowASchemaThatHasChanged) {
  const FieldList fields = EvolvedFields();
  const auto projection = Pick(fields, {0, 1, 2});
  const LayoutCache cache(projection);
  const std::pair<DataFileEntry, std::string> cases[] = {
      // The two files of an old fragment. The first has a dropped column and a replaced one.
      {FileOf({kTombstone, 2, 4}, {0, 1, 2}), "- [1:- 2:1 3:-] -"},
      {FileOf({0, 3, 5}, {0, 1, 2}), "[0:0] [1:- 2:- 3:1] [5:2]"},
      // Fragments appended afterwards: with parents unlisted, listed as -1, and stored.
      {FileOf({0, 2, 3, 5}, {0, 1, 2, 3}), "[0:0] [1:- 2:1 3:2] [5:3]"},
      {FileOf({0, 1, 2, 3, 5}, {0, -1, 1, 2, 3}, 1), "[0:0] [1:- 2:1 3:2] [5:3]"},
      {FileOf({0, 1, 2, 3, 5}, {0, 1, 2, 3, 4}, 0), "[0:0] [1:1 2:2 3:3] [5:4]"},
  };
  for (int round = 0; round < 2; ++round) {
    for (const auto& [file, expected] : cases) {
      EXPECT_EQ(Spell(*cache.Get(file)), expected);
      EXPECT_EQ(Spell(*cache.Get(file), true), Spell(MapFields(projection, file), true));
    }
  }
  EXPECT_EQ(cache.size(), std::size(cases));
}

TEST(Layouts, BeyondTheCapacityAreWorkedOutEachTime) {
  const FieldList fields = EvolvedFields();
  const auto projection = Pick(fields, {0, 1, 2});
  const LayoutCache cache(projection);
  const std::vector<DataFileEntry> files = ManyFiles(40);
  for (size_t i = 0; i < files.size(); ++i) {
    const auto layout = cache.Get(files[i]);
    EXPECT_EQ(Spell(*layout, true), Spell(MapFields(projection, files[i]), true));
    DataFileEntry alike = files[i];
    alike.path = "another.lance";
    EXPECT_EQ(cache.Get(alike) == layout, i < LayoutCache::kCapacity) << i;
  }
  EXPECT_EQ(cache.size(), 16);
}

TEST(Layouts, ThatThreadsMissTogetherLeaveOneEntry) {
  const FieldList fields = EvolvedFields();
  const auto projection = Pick(fields, {1, 2});
  const std::vector<DataFileEntry> files = ManyFiles(10);
  for (int round = 0; round < 20; ++round) {
    const LayoutCache cache(projection);
    std::vector<std::vector<std::shared_ptr<const FileLayout>>> seen(4);
    std::vector<std::jthread> threads;
    threads.reserve(seen.size());
    for (auto& own : seen) {
      threads.emplace_back([&] {
        for (const DataFileEntry& file : files) own.push_back(cache.Get(file));
      });
    }
    threads.clear();
    EXPECT_EQ(cache.size(), files.size());
    for (const auto& own : seen) EXPECT_TRUE(own == seen[0]);
    EXPECT_EQ(Spell(*seen[0][3]), Spell(MapFields(projection, files[3])));
  }
}

TEST(Layouts, BelongToOneProjectionOfOneTable) {
  const FieldList fields = EvolvedFields();
  const FieldList others = lance::NumberFields(MakeSchema({{"id", MakeType(TypeId::kFloat32)}}));
  const DataFileEntry file = FileOf({0, 5}, {0, 1});
  const auto of_id = LayoutCache(Pick(fields, {0})).Get(file);
  EXPECT_EQ(Spell(*of_id), "[0:0]");
  EXPECT_EQ(Spell(*LayoutCache(Pick(fields, {1, 2})).Get(file)), "- [5:1]");
  const auto of_other = LayoutCache(Pick(others, {0})).Get(file);
  EXPECT_EQ(Spell(*of_other), "[0:0]");
  EXPECT_NE(Spell(*of_other, true), Spell(*of_id, true));
}

TEST(Layouts, ThatContradictThemselvesAreRefused) {
  const FieldList fields = EvolvedFields();
  const LayoutCache cache(Pick(fields, {0}));
  EXPECT_THROW(cache.Get(FileOf({0, 5}, {0})), CorruptError);
  EXPECT_THROW(cache.Get(FileOf({0, 0}, {0, 1})), CorruptError);
  EXPECT_EQ(cache.size(), 0);
}

}  // namespace
}  // namespace wimble::table
