#include <gtest/gtest.h>

#include "array/builder.h"
#include "query/key_table.h"
#include "query/spool.h"
#include "support/arrays.h"

namespace wimble {
namespace {

// Nothing for a key with a null column.
std::optional<std::string> PrintKey(const std::vector<Array>& keys, uint64_t row) {
  std::string text;
  for (const Array& key : keys) {
    if (!key.IsValid(row)) return std::nullopt;
    text += PrintRow(key, row) + '\n';
  }
  return text;
}

std::vector<std::optional<std::string>> PrintKeys(std::vector<Array> keys) {
  for (Array& key : keys) key = WithCanonicalFloats(key, TestMemory());
  std::vector<std::optional<std::string>> printed;
  for (uint64_t row = 0; row < keys[0].length; ++row) printed.push_back(PrintKey(keys, row));
  return printed;
}

TEST(KeyTable, FindsThePairsThatNestedLoopsFind) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<Array> held;
    std::vector<Array> probed;
    for (uint64_t column = 0; column <= seed % 3 / 2; ++column) {
      const Array values = RandomArray(random, RandomType(random, {2, true}), 60);
      held.push_back(Slice(values, 0, 40, TestMemory()));
      probed.push_back(Slice(values, 21, 39, TestMemory()));
    }
    const auto held_text = PrintKeys(held);
    const auto probed_text = PrintKeys(probed);
    std::vector<std::pair<uint32_t, uint32_t>> expected;
    for (uint32_t i = 0; i < probed_text.size(); ++i) {
      for (uint32_t j = 0; j < held_text.size(); ++j) {
        if (probed_text[i] && probed_text[i] == held_text[j]) expected.emplace_back(i, j);
      }
    }
    const KeyTable::Pairs pairs = KeyTable(held, TestMemory(), {}).Match(probed);
    std::vector<std::pair<uint32_t, uint32_t>> found;
    for (size_t i = 0; i < pairs.held.size(); ++i)
      found.emplace_back(pairs.probed[i], pairs.held[i]);
    ASSERT_EQ(found, expected);
  }
}

TEST(KeyTable, StopsWhileItIsBuilt) {
  Random random(1);
  const Array keys = RandomArray(random, MakeType(TypeId::kInt64), 150'000, false);
  for (int polls = 0; polls < 6; ++polls) {
    const StopToken stop([left = polls]() mutable {
      if (left-- == 0) throw CancelledError("stopped");
    });
    EXPECT_THROW(KeyTable({keys}, TestMemory(), stop), CancelledError) << polls;
  }
}

class SlicesOf final : public BatchReader {
 public:
  SlicesOf(Array rows, Random& random)
      : rows_(std::move(rows)), schema_{"", rows_.type, false}, random_(random) {}

  const Schema& schema() const override { return schema_; }
  std::optional<Array> Next() override {
    if (next_ == rows_.length) return std::nullopt;
    const uint64_t count = std::min(random_() % 40, rows_.length - next_);
    return Slice(rows_, std::exchange(next_, next_ + count), count, TestMemory());
  }

 private:
  Array rows_;
  Schema schema_;
  Random& random_;
  uint64_t next_ = 0;
};

TEST(Spool, GivesItsRowsBackAgainAndAgain) {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Array rows = StructArray({{"a", RandomArray(random, RandomType(random, {2}), 100)}});
    SlicesOf input(rows, random);
    const Spool spool(Context::Default(), input, {});
    for (int pass = 0; pass < 2; ++pass) {
      std::vector<Array> batches;
      const auto reader = spool.Read();
      while (auto batch = reader->Next()) batches.push_back(*batch);
      ASSERT_TRUE(SameRows(Concatenate(spool.schema().type, batches, TestMemory()), rows));
    }
  }
}

TEST(SpillFile, HoldsSlicesOfAnyPlainType) {
  for (uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Array rows = RandomArray(random, RandomType(random, {3, true}), 40);
    const std::vector<Array> slices{rows, Slice(rows, 3, 17, TestMemory()),
                                    Slice(rows, 40, 0, TestMemory())};
    SpillFile file(rows.type, TestMemory());
    for (const Array& slice : slices) file.Append(slice);
    file.Seal();
    for (size_t i = slices.size(); i-- > 0;) {
      const Array read = file.Read(i);
      ASSERT_TRUE(IsSound(read));
      ASSERT_TRUE(SameRows(read, slices[i]));
    }
  }
}

}  // namespace
}  // namespace wimble
