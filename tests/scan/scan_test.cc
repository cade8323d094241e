// The scan over a format made for the purpose, whose row i holds i and i mod 7.

#include <mutex>
#include <numeric>
#include <set>
#include <thread>

#include "array/flat_builders.h"
#include "scan/row_set.h"
#include "scan/scanner.h"
#include "scan/splits.h"
#include "support/arrays.h"
#include "support/errors.h"

namespace wimble {

void PrintTo(RowRange range, std::ostream* out) { *out << range.begin << ".." << range.end; }

namespace {

using Ranges = std::vector<RowRange>;
using Numbers = std::vector<uint64_t>;

constexpr uint64_t kTop = ~uint64_t{0};

Ranges Drain(Splitter splitter) {
  Ranges splits;
  while (const auto split = splitter.Next()) splits.push_back(*split);
  return splits;
}

TEST(Splits, CutOnlySpansAboveTheCap) {
  EXPECT_EQ(Drain(Splitter::ByLayout({0, 250'000}, {})),
            (Ranges{{0, 83'334}, {83'334, 166'668}, {166'668, 250'000}}));
  EXPECT_EQ(Drain(Splitter::ByLayout({0, 200'002}, Numbers{0, 1, 100'001})),
            (Ranges{{0, 1}, {1, 100'001}, {100'001, 150'002}, {150'002, 200'002}}));
  EXPECT_EQ(Drain(Splitter::ByLayout({5, 5}, Numbers{5})), Ranges{});
}

TEST(Splits, ByCountTakeFixedSteps) {
  EXPECT_EQ(Drain(Splitter::ByCount({1, 70'000}, 33'333)),
            (Ranges{{1, 33'334}, {33'334, 66'667}, {66'667, 70'000}}));
  EXPECT_EQ(Drain(Splitter::ByCount({0, 250'000}, 300'000)), (Ranges{{0, 250'000}}));
}

TEST(Splits, SaturateAtTheTopOf64Bits) {
  EXPECT_EQ(Drain(Splitter::ByLayout({kTop - 150'001, kTop}, Numbers{kTop})),
            (Ranges{{kTop - 150'001, kTop - 75'000}, {kTop - 75'000, kTop}}));
  EXPECT_EQ(Drain(Splitter::ByCount({2, kTop}, kTop - 3)),
            (Ranges{{2, kTop - 1}, {kTop - 1, kTop}}));
  EXPECT_EQ(Drain(Splitter::ByCount({2, kTop}, kTop)), (Ranges{{2, kTop}}));
  Splitter everything = Splitter::ByLayout({0, kTop}, {});
  EXPECT_EQ(everything.Next(), (RowRange{0, kMaxSplitRows}));
  everything.SkipTo(kTop - 1);
  EXPECT_EQ(Drain(everything), (Ranges{{kTop - kTop % kMaxSplitRows, kTop}}));
}

TEST(Splits, PartitionAnyRangeAndKeepEveryBoundary) {
  Random random(1);
  for (int round = 0; round < 1000; ++round) {
    constexpr uint64_t kRows = 2'000'000;
    const uint64_t base = round % 2 == 0 ? 0 : kTop - kRows;
    const auto any = [&] {
      return base + (round % 3 == 0 ? random() % 21 * 100'000 : random() % (kRows + 1));
    };
    const auto [begin, end] = std::minmax({any(), any()});
    Numbers boundaries(random() % 12);
    std::ranges::generate(boundaries, any);
    std::ranges::sort(boundaries);
    const Ranges splits = Drain(Splitter::ByLayout({begin, end}, boundaries));

    std::set<uint64_t> stops{end};
    for (const uint64_t row : boundaries) stops.insert(std::clamp(row, begin, end));
    auto split = splits.begin();
    uint64_t reached = begin;
    for (const uint64_t stop : stops) {
      const uint64_t span = stop - reached;
      const uint64_t pieces = (span + kMaxSplitRows - 1) / kMaxSplitRows;
      for (uint64_t piece = 1; piece <= pieces; ++piece) {
        const uint64_t next = piece == pieces ? stop : reached + (span + pieces - 1) / pieces;
        ASSERT_TRUE(split != splits.end() && *split == (RowRange{reached, next})) << round;
        ++split;
        ASSERT_TRUE(next > reached && next - reached <= kMaxSplitRows);
        reached = next;
      }
    }
    ASSERT_TRUE(split == splits.end() && reached == end) << round;

    Splitter skipping = Splitter::ByLayout({begin, end}, boundaries);
    const uint64_t row = any();
    skipping.SkipTo(row);
    Ranges rest = splits;
    std::erase_if(rest, [&](RowRange own) { return own.end <= row; });
    ASSERT_EQ(Drain(skipping), rest) << round;
  }
}

TEST(RowSet, AgreesWithABitForEachRow) {
  Random random(2);
  for (int round = 0; round < 200; ++round) {
    const std::array<uint64_t, 2> words{random(), random()};
    const auto set_of = [&](size_t i, uint64_t zone_rows) {
      const Bitmap zones(TestMemory(), BufferOf(Numbers{words[i]}).data(), CeilDiv(100, zone_rows));
      return RowSet::OfZones(zones, zone_rows, 100);
    };
    const RowSet both = set_of(0, 3).Intersect(set_of(1, 7));
    const RowSet either = set_of(0, 3).Unite(set_of(1, 7));
    uint64_t count = 0;
    for (uint64_t row = 0; row < 100; ++row) {
      const uint64_t a = words[0] >> row / 3 & 1;
      const uint64_t b = words[1] >> row / 7 & 1;
      ASSERT_EQ(both.CountWithin({row, row + 1}), a & b);
      ASSERT_EQ(either.Contains({row, row + 1}), (a | b) != 0);
      count += a | b;
    }
    ASSERT_EQ(either.CountWithin({0, kTop}), count);
  }
}

// What the columns of a source have been asked for.
struct Log {
  std::mutex mutex;
  std::array<uint64_t, 2> rows_read{};  // By column.
  std::array<uint64_t, 2> rows_planned{};
  std::set<std::thread::id> threads;
  uint64_t bad_row = kTop;  // Reading it throws.
};

class CountingColumn final : public Column {
 public:
  static constexpr uint64_t kZoneRows = 500;

  CountingColumn(size_t index, RowRange rows, uint64_t chunk_rows, Log& log)
      : index_(index), rows_(rows), chunk_rows_(chunk_rows), log_(log) {}

  void AddBoundaries(Numbers& rows) const override {
    for (uint64_t row = 0; row < rows_.size(); row += chunk_rows_) rows.push_back(row);
  }
  size_t zone_levels() const override { return index_ == 0 ? 1 : 0; }
  std::shared_ptr<const Zones> LoadZones(size_t /*level*/, ReadSet& /*reads*/) const override {
    std::vector<std::optional<uint64_t>> min;
    std::vector<std::optional<uint64_t>> max;
    for (uint64_t row = rows_.begin; row < rows_.end; row += kZoneRows) {
      min.emplace_back(row);
      max.emplace_back(row + kZoneRows - 1);
    }
    const std::vector<std::optional<uint64_t>> nulls(min.size(), 0);
    return std::make_shared<Zones>(
        Zones{rows_.size(), kZoneRows, NumberArray(min), NumberArray(max), NumberArray(nulls)});
  }
  void Plan(const Rows& rows, ReadSet& /*reads*/) const override {
    const std::lock_guard guard(log_.mutex);
    log_.rows_planned[index_] += rows.size();
  }
  std::unique_ptr<Cursor> Open(ReadSet& /*reads*/) const override {
    return std::make_unique<Reader>(*this);
  }

 private:
  struct Reader final : Cursor {
    explicit Reader(const CountingColumn& own) : column(own) {}
    void Read(const Rows& rows, Builder& out) override {
      column.Read(rows.Plus(column.rows_.begin), out.As<FixedBuilder>());
    }
    const CountingColumn& column;
  };

  void Read(const Rows& rows, FixedBuilder& out) const {
    EXPECT_LE(rows.bounds().end, rows_.end);
    auto* values = out.Extend<uint64_t>(rows.size());
    for (uint64_t i = 0; i < rows.size(); ++i) {
      if (rows[i] == log_.bad_row) throw CorruptError("a bad row");
      values[i] = index_ == 0 ? rows[i] : rows[i] % 7;
    }
    const std::lock_guard guard(log_.mutex);
    log_.rows_read[index_] += rows.size();
    log_.threads.insert(std::this_thread::get_id());
  }

  size_t index_;
  RowRange rows_;
  uint64_t chunk_rows_;
  Log& log_;
};

struct CountingFragment final : Fragment {
  const std::string& name() const override { return own_name; }
  uint64_t row_count() const override { return rows.size(); }
  AccessTraits traits() const override { return own_traits; }
  std::shared_ptr<const Column> OpenColumn(size_t index) const override {
    return std::make_shared<CountingColumn>(index, rows, chunk_rows[index], *log);
  }

  std::string own_name;
  RowRange rows;
  std::array<uint64_t, 2> chunk_rows;
  AccessTraits own_traits;
  Log* log;
};

class Scan : public testing::Test {
 protected:
  Scan() { context->set_threads(4); }

  Scanner Prepare(ScanOptions options = {}) {
    const TypePtr& type = MakeType(TypeId::kUInt64);
    auto source = std::make_shared<Source>(Source{MakeSchema({{"i", type}, {"mod", type}})});
    for (uint64_t first = 0; const uint64_t rows : fragment_rows) {
      auto fragment = std::make_shared<CountingFragment>();
      fragment->own_name = Format("part{}", source->fragments.size());
      fragment->rows = {first, first + rows};
      fragment->chunk_rows = chunk_rows;
      fragment->own_traits = traits;
      fragment->log = &log;
      source->fragments.push_back(fragment);
      first += rows;
    }
    log.rows_read = log.rows_planned = {};
    return {context, source, std::move(options)};
  }

  // The first column, having checked that any second one goes with it.
  static Numbers Ids(const std::vector<Array>& batches) {
    Numbers ids;
    for (const Array& batch : batches) {
      const auto* own = batch.children[0].values.As<uint64_t>();
      for (uint64_t row = 0; row < batch.length && batch.children.size() == 2; ++row) {
        if (batch.children[1].values.As<uint64_t>()[row] != own[row] % 7) return {};
      }
      ids.insert(ids.end(), own, own + batch.length);
    }
    return ids;
  }

  static Numbers Iota(uint64_t begin, uint64_t end) {
    Numbers ids(end - begin);
    std::iota(ids.begin(), ids.end(), begin);
    return ids;
  }

  static std::vector<OutputColumn> Only(std::string name) { return {{std::move(name)}}; }

  Log log;
  Numbers fragment_rows{5000, 0, 1, 4999};
  std::array<uint64_t, 2> chunk_rows{2000, 1500};
  AccessTraits traits;
  std::shared_ptr<Context> context = std::make_shared<Context>();
};

TEST_F(Scan, SplitsFollowTheColumnsThatAreUsed) {
  fragment_rows = {4100, 0, 10};
  EXPECT_EQ(Prepare({.columns = Only("i")}).Splits(),
            (Ranges{{0, 2000}, {2000, 4000}, {4000, 4100}, {4100, 4110}}));
  EXPECT_EQ(
      Prepare(
          {.columns = Only("i"), .filter = ParseSql("mod = 1"), .row_range = RowRange{10, 3500}})
          .Splits(),
      (Ranges{{10, 1500}, {1500, 2000}, {2000, 3000}, {3000, 3500}}));
}

TEST_F(Scan, ResultsDependOnNeitherSplitsNorThreads) {
  const std::vector<std::pair<std::string, bool (*)(uint64_t)>> filters{
      {"", [](uint64_t) { return true; }},
      {"mod = 3", [](uint64_t i) { return i % 7 == 3; }},
      {"i >= 4321 AND i < 7000 AND mod <> 0",
       [](uint64_t i) { return i >= 4321 && i < 7000 && i % 7 != 0; }},
      {"i < 600 OR i > 9400 OR mod = 1 AND i % 100 = 0",
       [](uint64_t i) { return i < 600 || i > 9400 || (i % 7 == 1 && i % 100 == 0); }},
      {"i > 20000", [](uint64_t) { return false; }}};
  Random random(3);
  const auto perhaps = [&](uint64_t min, uint64_t max) {
    return random() % 2 == 0 ? std::optional(min + random() % (max - min + 1)) : std::nullopt;
  };
  for (int round = 0; round < 200; ++round) {
    const auto& [filter, passes] = filters[round % filters.size()];
    const auto [begin, end] =
        std::minmax({perhaps(0, 10'000).value_or(0), perhaps(0, 10'000).value_or(10'000)});
    const ScanOptions options{.filter = filter.empty() ? nullptr : ParseSql(filter),
                              .row_range = RowRange{begin, end},
                              .offset = perhaps(0, 1500).value_or(0),
                              .limit = perhaps(0, 1500),
                              .batch_size = perhaps(1, 900),
                              .split_rows = perhaps(100, 12'000),
                              .use_zones = random() % 2 == 0};
    Numbers expected;
    for (uint64_t i = begin, passed = 0; i < end && expected.size() < options.limit.value_or(kTop);
         ++i) {
      if (passes(i) && passed++ >= options.offset) expected.push_back(i);
    }
    context->set_threads(1 + random() % 4);
    const Scanner scanner = Prepare(options);
    const std::vector<Array> batches = scanner.ReadAll();
    ASSERT_EQ(Ids(batches), expected) << round;
    ASSERT_EQ(scanner.Count(), expected.size()) << round;
    for (const Array& batch : batches) {
      ASSERT_TRUE(batch.length != 0 && batch.length <= options.batch_size.value_or(kTop));
    }
  }
}

TEST_F(Scan, APreparedScannerRunsItsSplitsOnTheHostsThreads) {
  const Scanner scanner = Prepare({.filter = ParseSql("mod < 3")});
  const Ranges splits = scanner.Splits();
  std::vector<Numbers> parts(splits.size());
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < splits.size(); ++i) {
      threads.emplace_back([&, i] {
        parts[i] = Ids(scanner.ReadAll({.row_range = splits[i], .on_caller_only = true}));
      });
    }
  }
  Numbers joined;
  for (const Numbers& part : parts) joined.insert(joined.end(), part.begin(), part.end());
  EXPECT_EQ(joined.size(), 4287U);
  EXPECT_EQ(joined, Ids(scanner.ReadAll()));
}

TEST_F(Scan, ExtremeLimitsAndOffsetsDoNotWrap) {
  for (const ExpressionPtr& filter : {ExpressionPtr(), ParseSql("mod < 7")}) {
    EXPECT_EQ(Ids(Prepare({.filter = filter, .offset = 9998, .limit = kTop}).ReadAll()),
              Iota(9998, 10'000));
    EXPECT_TRUE(Prepare({.filter = filter, .offset = kTop, .limit = kTop}).ReadAll().empty());
    EXPECT_EQ(Prepare({.filter = filter, .offset = kTop, .limit = 1}).Count(), 0U);
  }
}

TEST_F(Scan, ReadsOnlyWhatItMust) {
  Prepare({.offset = 7000, .limit = 10}).ReadAll();
  EXPECT_EQ(log.rows_read, (std::array<uint64_t, 2>{10, 10}));
  Prepare({.columns = Only("i"), .filter = ParseSql("mod = 0"), .limit = 10}).ReadAll();
  EXPECT_EQ(log.rows_read, (std::array<uint64_t, 2>{10, 1500}));
  Prepare({.columns = Only("mod"), .filter = ParseSql("i = 777")}).ReadAll();
  EXPECT_EQ(log.rows_read, (std::array<uint64_t, 2>{CountingColumn::kZoneRows, 1}));
  EXPECT_EQ(Prepare({.filter = ParseSql("i >= 1000")}).Count(), 9000U);
  EXPECT_EQ(log.rows_read, (std::array<uint64_t, 2>{0, 0}));
}

TEST_F(Scan, AStreamReadsOnlyALittleAhead) {
  const auto stream = Prepare({.split_rows = 10}).Read();
  EXPECT_EQ(log.rows_read[0], 0U);
  EXPECT_EQ(stream->Next().value().length, 10U);
  const std::lock_guard guard(log.mutex);
  EXPECT_LE(log.rows_read[0], 200U);
}

TEST_F(Scan, StaysOnTheCallerWhenItMust) {
  const auto run = [&](const RunOptions& options) {
    Prepare({.split_rows = 100}).ReadAll(options);
    Prepare().Take(Iota(0, 10'000), options);
  };
  run({.on_caller_only = true});
  traits.caller_thread_only = true;
  run({});
  traits = {};
  context->set_threads(1);
  run({});
  EXPECT_EQ(log.threads, std::set{std::this_thread::get_id()});
}

TEST_F(Scan, FromAfarAFilterFetchesANarrowResultWhileItFindsRows) {
  context->set_threads(1);
  fragment_rows = {7000};
  chunk_rows = {700, 700};
  const auto rows_planned = [&](ScanOptions options) {
    for (const uint64_t id : Ids(Prepare(std::move(options)).ReadAll())) EXPECT_EQ(id % 7, 3);
    return log.rows_planned[0];
  };
  const ExpressionPtr some = ParseSql("mod = 3");
  EXPECT_EQ(rows_planned({.filter = some}), 1000);
  traits.remote = true;
  EXPECT_EQ(rows_planned({.filter = some}), 7000 + 1000);
  EXPECT_EQ(log.rows_read[0], 1000);
  EXPECT_EQ(rows_planned({.filter = some, .limit = 2000}), 1000);
  EXPECT_EQ(rows_planned({.filter = ParseSql("mod = 9")}), 700);
  EXPECT_EQ(Prepare({.filter = some}).Count(), 1000);
  EXPECT_EQ(log.rows_planned[0], 0);
}

TEST_F(Scan, TakesRowsInAnyOrderAndReadsEachOnce) {
  Random random(4);
  for (const size_t count : {0, 1, 2, 100, 5000}) {
    Numbers rows(count);
    for (uint64_t& row : rows) row = random() % 3 == 0 ? 4999 + random() % 3 : random() % 10'000;
    for (const bool remote : {false, true}) {
      traits.remote = remote;
      EXPECT_EQ(Ids(Prepare().Take(rows)), rows);
      EXPECT_EQ(log.rows_read[1], std::set(rows.begin(), rows.end()).size());
    }
  }
}

TEST_F(Scan, ReachesRowsBeyond32Bits) {
  fragment_rows = {uint64_t{1} << 40, uint64_t{1} << 62};
  chunk_rows = {uint64_t{1} << 60, uint64_t{1} << 60};
  const Numbers rows{uint64_t{1} << 62, 0, uint64_t{1} << 32, (uint64_t{1} << 32) - 1};
  EXPECT_EQ(Ids(Prepare().Take(rows)), rows);
  EXPECT_EQ(Ids(Prepare({.offset = fragment_rows[0] - 1, .limit = 2}).ReadAll()),
            Iota(fragment_rows[0] - 1, fragment_rows[0] + 1));
}

TEST_F(Scan, FitsASmallMemoryLimitOrSaysThatItCannot) {
  fragment_rows = {100'000};
  chunk_rows = {100'000, 100'000};
  context->set_memory_limit(20'000);
  EXPECT_EQ(Ids(Prepare({.filter = ParseSql("mod < 7")}).ReadAll()), Iota(0, 100'000));
  Numbers backwards = Iota(0, 20'000);
  std::ranges::reverse(backwards);
  EXPECT_EQ(Ids(Prepare().Take(backwards)), backwards);
  EXPECT_EQ(context->memory().used(), 0U);
  context->set_memory_limit(1);
  EXPECT_THROW(Prepare().ReadAll(), LimitError);
  EXPECT_THROW(Prepare().Take(backwards), LimitError);
}

TEST_F(Scan, StopsWhenAsked) {
  const auto stop = std::make_shared<StopToken>();
  const auto stream = Prepare({.split_rows = 10}).Read({.stop = stop});
  EXPECT_TRUE(stream->Next());
  stop->RequestStop();
  EXPECT_THROW(stream->Next(), CancelledError);
  EXPECT_THROW(stream->Next(), CancelledError);
  EXPECT_THROW(Prepare().Take(Iota(0, 1000), {.stop = stop}), CancelledError);

  // A host's interrupt gets through even while no row passes.
  int polls = 0;
  const auto interrupt = std::make_shared<StopToken>([&] {
    if (++polls == 5) throw std::domain_error("interrupted");
  });
  EXPECT_THROW(
      Prepare({.filter = ParseSql("mod = 9"), .split_rows = 10}).Count({.stop = interrupt}),
      std::domain_error);
  EXPECT_LT(log.rows_read[1], 1000U);
}

TEST_F(Scan, AnErrorFollowsTheRowsBeforeItAndNamesItsPlace) {
  log.bad_row = 6000;
  const auto stream = Prepare({.columns = Only("i")}).Read();
  uint64_t rows = 0;
  const auto drain = [&] {
    while (const auto batch = stream->Next()) rows += batch->length;
  };
  EXPECT_TRUE(Throws<CorruptError>(drain, "part3: column 'i': a bad row"));
  EXPECT_EQ(rows, 5001U);
  EXPECT_THROW(stream->Next(), CorruptError);
}

TEST_F(Scan, RefusesBadOptions) {
  const auto refuses = [&](const ScanOptions& options, std::string_view part) {
    return Throws<InvalidArgumentError>([&] { Prepare(options).Take(Numbers{10'000}); }, part);
  };
  EXPECT_TRUE(refuses({}, "row 10000 is out of range"));
  EXPECT_TRUE(refuses({.limit = 1}, "a take cannot"));
  EXPECT_TRUE(refuses({.row_range = RowRange{0, 10'001}}, "row_range"));
  EXPECT_TRUE(refuses({.row_range = RowRange{2, 1}}, "row_range"));
  EXPECT_TRUE(refuses({.batch_size = 0}, "batch_size"));
  EXPECT_TRUE(refuses({.split_rows = 0}, "split"));
  EXPECT_TRUE(refuses({.columns = Only("mud")}, "mud"));
}

}  // namespace
}  // namespace wimble
