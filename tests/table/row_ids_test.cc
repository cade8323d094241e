#include <gtest/gtest.h>

#include <map>
#include <numeric>
#include <random>

#include "base/context.h"
#include "base/protobuf.h"
#include "support/errors.h"
#include "table/format/fragment_entry.h"
#include "table/ids/row_id_index.h"
#include "table/ids/version_runs.h"

namespace wimble::table {
namespace {

using Ids = std::vector<uint64_t>;

Ids IdsWhere(RowRange slots, const std::function<bool(uint64_t)>& present) {
  Ids ids;
  for (uint64_t id = slots.begin; id < slots.end; ++id) {
    if (present(id)) ids.push_back(id);
  }
  return ids;
}

// Named by the field that a manifest stores it in; 0 is clustered gaps, stored as many ranges.
Ids IdsOfForm(int form, uint64_t first, std::mt19937& random) {
  Ids ids = IdsWhere({first, first + 3000}, [&](uint64_t id) {
    return std::to_array<bool>({(id - first) / 250 % 2 == 0, true, random() % 100 != 0,
                                random() % 2 == 0, random() % 60 == 0, random() % 9 == 0})[form];
  });
  if (form == 5) std::ranges::shuffle(ids, random);
  return ids;
}

template <class Sequence>
Ids Expand(const Sequence& sequence) {
  Ids values(sequence.size());
  sequence.Read(RowRange{0, values.size()}, values.data());
  return values;
}

RowIdSequence Stored(const Ids& ids) {
  return RowIdSequence::Parse(Buffer::Own(RowIdSequence::Of(ids).Serialize()));
}

Roaring SomeRows(uint64_t count, std::mt19937& random) {
  Roaring rows;
  for (uint64_t row = random() % 50; row < count; row += 1 + random() % 50) {
    rows.AddRange({row, std::min<uint64_t>(count, row + 1 + random() % 4)});
  }
  return rows;
}

template <class Sequence>
void CheckAgainstExpansion(const Sequence& sequence, const Ids& plain, std::mt19937& random) {
  ASSERT_EQ(Expand(sequence), plain);
  const Roaring rows = SomeRows(plain.size(), random);
  Ids picked;
  for (const uint32_t row : rows.ToVector()) picked.push_back(plain[row]);
  const std::vector<uint32_t> offsets = rows.ToVector();
  Ids read(offsets.size());
  sequence.Read(Rows(0, offsets), read.data());
  EXPECT_EQ(read, picked);

  Sequence twice = sequence;
  twice.Append(sequence);
  Ids expected = plain;
  expected.insert(expected.end(), plain.begin(), plain.end());
  EXPECT_EQ(Expand(twice), expected);
}

TEST(RowIdSequence, StoresEachShapeInItsSmallestForm) {
  std::mt19937 random(1);
  for (int form = 0; form <= 5; ++form) {
    const std::string bytes = RowIdSequence::Of(IdsOfForm(form, 7000, random)).Serialize();
    const std::vector<Bytes> segments = Message(AsBytes(bytes)).Blobs(1);
    EXPECT_EQ(segments.size(), form == 0 ? 6 : 1) << form;
    EXPECT_EQ(Message(segments[0]).LastField(), std::max(form, 1));
  }
  EXPECT_EQ(Stored(IdsOfForm(0, 0, random)).segments().size(), 1);
}

TEST(RowIdSequence, AgreesWithExpansion) {
  std::mt19937 random(2);
  for (int round = 0; round < 40; ++round) {
    Ids ids;
    for (int part = round % 4; part >= 0; --part) {
      const uint64_t first = (uint64_t{random()} % 8) << (round % 2 == 0 ? 14 : 31);
      std::ranges::copy(IdsOfForm(random() % 6, first, random), std::back_inserter(ids));
    }
    if (round % 10 == 9) std::ranges::shuffle(ids, random);
    CheckAgainstExpansion(RowIdSequence::Of(ids), ids, random);
    CheckAgainstExpansion(Stored(ids), ids, random);
  }
}

TEST(RowIdSequence, RefusesUnsoundSegments) {
  const auto refuses = [](uint32_t form, const std::string& body, std::string_view why) {
    const std::string bytes =
        MessageWriter().Blob(1, MessageWriter().Blob(form, body).Finish()).Finish();
    return Throws<CorruptError>([&] { RowIdSequence::Parse(Buffer::Own(bytes)); }, why);
  };
  const auto array = [](std::string_view offsets) {
    return MessageWriter().Blob(1, MessageWriter().Blob(2, offsets).Finish()).Finish();
  };
  const auto range = [](uint64_t begin, uint64_t end, std::string_view rest) {
    return MessageWriter().Number(1, begin).Number(2, end).Blob(3, rest).Finish();
  };
  EXPECT_TRUE(refuses(1, range(9, 3, ""), "ends before"));
  EXPECT_TRUE(refuses(2, range(0, 9, array("aa")), "outside"));
  EXPECT_TRUE(refuses(3, range(0, 9, "a"), "does not fit"));
  EXPECT_TRUE(refuses(3, range(0, 3, "a"), "does not fit"));
  EXPECT_TRUE(refuses(4, array("bbaa"), "out of order"));
  EXPECT_TRUE(refuses(5, array("abc"), "cut short"));
  EXPECT_TRUE(refuses(6, "", "unknown form"));
}

TEST(VersionRuns, AgreesWithExpansion) {
  std::mt19937 random(3);
  Ids versions;
  while (versions.size() < 3000) versions.resize(versions.size() + random() % 40, random() % 5);
  const VersionRuns runs = VersionRuns::Parse(AsBytes(VersionRuns::Of(versions).Serialize()));
  CheckAgainstExpansion(runs, versions, random);
  const Roaring rows = SomeRows(versions.size(), random);
  for (const uint32_t row : rows.ToVector()) versions[row] = 9;
  EXPECT_EQ(Expand(runs.Stamped(rows, 9)), versions);
}

struct IndexedFragments {
  void Add(const Ids& ids, Roaring rows) {
    const uint32_t id = 3 * fragments.size() + 1;
    for (uint32_t row = 0; row < ids.size(); ++row) {
      if (!rows.Contains(row)) plain[ids[row]] = MakeAddress(id, row);
    }
    fragments.push_back({id, std::make_shared<RowIdSequence>(Stored(ids)), !rows.empty()});
    deleted[id] = std::make_shared<Roaring>(std::move(rows));
  }

  // Returns how often building the index asked for deletions.
  int Check(std::mt19937& random) const {
    int asked = 0;
    const auto deletions = [&](uint32_t id) { return ++asked, deleted.at(id); };
    const RowIdIndex index(fragments, deletions, Context::Default()->memory());
    const int asked_to_build = asked;
    Ids ids(plain.rbegin()->first + 99);
    std::iota(ids.begin(), ids.end(), 0);
    std::shuffle(ids.begin() + ids.size() / 2, ids.end(), random);
    Ids expected;
    Ids singly;
    for (const uint64_t id : ids) {
      expected.push_back(plain.contains(id) ? plain.at(id) : kNoAddress);
      singly.push_back(index.Find(id, deletions));
    }
    Ids batched(ids.size());
    index.Find(ids, deletions, batched.data());
    EXPECT_EQ(singly, expected);
    EXPECT_EQ(batched, expected);
    return asked_to_build;
  }

  std::vector<RowIdIndex::Fragment> fragments;
  std::map<uint32_t, std::shared_ptr<const Roaring>> deleted;
  std::map<uint64_t, uint64_t> plain;
};

TEST(RowIdIndex, FindsInSegmentsThatStandApart) {
  std::mt19937 random(4);
  for (int form = 0; form <= 5; ++form) {
    for (const bool with_deletions : {false, true}) {
      IndexedFragments table;
      // The higher IDs come first, and shift the offsets of the others.
      Ids ids = IdsOfForm(1, 7000, random);
      std::ranges::copy(IdsOfForm(form, 50, random), std::back_inserter(ids));
      table.Add(ids, with_deletions ? SomeRows(ids.size(), random) : Roaring());
      table.Add(IdsOfForm(form, 3500, random), {});
      EXPECT_EQ(table.Check(random) != 0, with_deletions && form == 5) << form;
    }
  }
}

TEST(RowIdIndex, MergesOverlapsAndRejectsAnIdThatIsLiveTwice) {
  std::mt19937 random(5);
  for (int form = 0; form <= 5; ++form) {
    const Ids ids = IdsOfForm(form, 10, random);
    const Roaring rows = SomeRows(ids.size(), random).Unite(Roaring::OfRange({5, 9}));
    Ids moved;
    for (const uint32_t row : rows.ToVector()) moved.push_back(ids[row]);
    IndexedFragments table;
    table.Add(ids, rows);
    table.Add(moved, Roaring::OfRange({1, 2}));
    table.Check(random);
    table.Add({ids[7]}, {});
    EXPECT_TRUE(Throws<CorruptError>([&] { table.Check(random); }, "is live twice"));
  }
}

}  // namespace
}  // namespace wimble::table
