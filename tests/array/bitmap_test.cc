#include "array/bitmap.h"

#include "array/rows.h"
#include "support/arrays.h"

namespace wimble {
namespace {

std::vector<bool> RandomBits(Random& random, size_t count) {
  std::vector<bool> bits;
  while (bits.size() < count) bits.push_back(random() % 2 == 0);
  return bits;
}

// Makes one random change to both.
void Change(Random& random, Bitmap& bitmap, std::vector<bool>& model) {
  const size_t count = random() % 4 == 0 ? 64 * (random() % 3) : random() % 150;
  const size_t begin = random() % 3 == 0 ? model.size() / 128 * 64 : random() % (model.size() + 1);
  const size_t tail = model.size() - begin;
  const std::vector<bool> other = RandomBits(random, std::max<size_t>(tail, 200));
  const Buffer bits = BitsOf(other);
  const bool value = other[0];
  const auto combine = [&](void (Bitmap::*method)(const Bitmap&), bool (*expected)(bool, bool)) {
    (bitmap.*method)(Bitmap(TestMemory(), bits.data(), tail));
    for (size_t i = 0; i < tail; ++i) model[begin + i] = expected(model[begin + i], other[i]);
  };
  switch (random() % 10) {
    case 0:
      bitmap.Push(value);
      return model.push_back(value);
    case 1:
      bitmap.AppendSame(value, count);
      return model.resize(model.size() + count, value);
    case 2: {
      const size_t first = random() % 20;
      bitmap.Append(bits.data(), first, count);
      model.insert(model.end(), other.begin() + first, other.begin() + first + count);
      return;
    }
    case 3: {
      std::vector<uint32_t> picks(count * 8);
      for (uint32_t& pick : picks) model.push_back(other[pick = random() % 200]);
      return bitmap.AppendPicked(bits.data(), picks);
    }
    case 4:
      std::fill_n(model.begin() + begin, std::min(count, tail), value);
      return bitmap.Fill(begin, begin + std::min(count, tail), value);
    case 5:
      for (size_t i = begin; i < model.size(); ++i) model[i].flip();
      return bitmap.Invert(begin);
    case 6:
      return combine(&Bitmap::And, [](bool a, bool b) { return a && b; });
    case 7:
      return combine(&Bitmap::Or, [](bool a, bool b) { return a || b; });
    case 8:
      return combine(&Bitmap::AndNot, [](bool a, bool b) { return a && !b; });
    default:
      return combine(&Bitmap::OrNot, [](bool a, bool b) { return a || !b; });
  }
}

TEST(BitmapTest, BehavesAsAVectorOfBools) {
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Bitmap bitmap(TestMemory());
    std::vector<bool> model;
    for (int step = 0; step < 12; ++step) {
      Change(random, bitmap, model);
      std::vector<uint32_t> positions[2];
      for (uint32_t i = 0; i < model.size(); ++i) positions[model[i] ? 1 : 0].push_back(i);
      std::vector<uint32_t> clear;
      bitmap.ForEach(false, [&](uint64_t index) { clear.push_back(index); });
      ASSERT_EQ(clear, positions[0]);
      const Vec<uint32_t> set = bitmap.ToIndices();
      ASSERT_EQ(std::vector(set.begin(), set.end()), positions[1]);
    }
    ASSERT_EQ(AsText(bitmap.Finish().bytes()), AsText(BitsOf(model).bytes()));
  }
}

TEST(RowsTest, SlicesAndRebases) {
  const std::vector<uint32_t> offsets{1, 4, 5, 6, 9};
  const Rows rows(100, offsets);
  EXPECT_FALSE(rows.is_range());
  EXPECT_EQ(rows.bounds(), (RowRange{101, 110}));
  EXPECT_EQ(rows.CountBelow(0), 0);
  EXPECT_EQ(rows.CountBelow(105), 2);
  EXPECT_EQ(rows.CountBelow(uint64_t{1} << 40), 5);
  EXPECT_TRUE(rows.Within({102, 108}).is_range());
  EXPECT_EQ(rows.Within({102, 108}).bounds(), (RowRange{104, 107}));
  EXPECT_TRUE(rows.Within({107, 109}).empty());

  const Rows wrapped = rows.Within({105, 200}).Minus(105);
  EXPECT_EQ(wrapped.bounds(), (RowRange{0, 5}));
  EXPECT_EQ(wrapped.CountBelow(2), 2);
}

}  // namespace
}  // namespace wimble
