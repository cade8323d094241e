// Scans, takes, cancellation and commits at once, through one small cache. It is here above all for
// ThreadSanitizer to watch.

#include <thread>

#include "support/arrays.h"
#include "support/batches.h"
#include "table/change/append.h"
#include "table/change/rows.h"
#include "table/deletions.h"
#include "table/history.h"
#include "table/index/maintenance.h"
#include "table/read/table_scanner.h"
#include "table/upkeep/compaction.h"

namespace wimble::table {
namespace {

constexpr int64_t kRowsPerCommit = 200;

TablePtr AppendMarked(const Table& table, int64_t mark) {
  const std::vector<std::optional<int64_t>> marks(kRowsPerCommit, mark);
  std::vector<std::optional<std::string>> names;
  for (int64_t row = 0; row < kRowsPerCommit; ++row) names.emplace_back(Format("name {}", row % 9));
  OneBatch rows(StructArray({{"mark", NumberArray(marks)}, {"name", TextArray(names)}}));
  return WriteRows(table, rows, {.mode = WriteMode::kAppend}, {}, {});
}

// Each commit adds or deletes the whole of a mark, so no reader may see a part of one.
void ReadWhileCancelling(const TablePtr& table) {
  TableScanOptions options;
  options.with_row_id = true;
  EXPECT_EQ(TableScanner(table, options).TakeIds(std::array<uint64_t, 2>{7, 3}).at(0).length, 2U);
  options.filter = ParseSql("mark >= 0 AND name <> 'none'");
  const TableScanner scanner(table, options);
  const uint64_t count = scanner.Count();
  EXPECT_TRUE(count == CountLiveRows(*table) && count % kRowsPerCommit == 0) << count;

  const auto stop = std::make_shared<StopToken>();
  const std::unique_ptr<BatchReader> stream = scanner.Read({.stop = stop});
  const std::jthread canceller([&] { stop->RequestStop(); });
  try {
    stream->Next();
  } catch (const CancelledError&) {  // NOLINT(bugprone-empty-catch): either may come first.
  }
}

TEST(Threads, ReadersAndWritersShareATable) {
  constexpr int64_t kRounds = 6;
  for (const DataFormat& format : {DataFormat(), DataFormat::Vortex()}) {
    const auto context = std::make_shared<Context>();
    context->set_threads(3);
    context->cache()->set_capacity(16 << 10);
    const Line line{std::make_shared<Home>(Home{context, {MakeMemoryStore(), "t"}})};
    TablePtr first = AppendMarked(*AppendMarked(*OpenOrPrepare(line, {format, true}), 0), 0);
    first = CreateIndex(*first, {"mark", "BTREE"}, {});

    std::vector<std::jthread> threads;
    const auto repeat = [&](auto step) {
      threads.emplace_back([step] {
        for (int64_t round = 1; round <= kRounds; ++round) step(round);
      });
    };
    repeat([&](int64_t round) { AppendMarked(*first, round); });
    repeat([&](int64_t round) {
      DeleteRows(*AppendMarked(*first, 100 + round), ParseSql("mark > 100"), "", {1000}, {});
    });
    repeat([&](int64_t /*round*/) {
      CompactionMetrics metrics;
      try {
        Compact(*OpenLatest(line), {}, {}, metrics);
      } catch (const ConflictError&) {  // NOLINT(bugprone-empty-catch): it may lose too often.
      }
    });
    repeat([&](int64_t /*round*/) { ReadWhileCancelling(OpenLatest(line)); });
    for (int reader = 0; reader < 2; ++reader) repeat([&](int64_t) { ReadWhileCancelling(first); });
    threads.clear();
    EXPECT_EQ(CountLiveRows(*OpenLatest(line)), uint64_t{(2 + kRounds) * kRowsPerCommit});
  }
}

}  // namespace
}  // namespace wimble::table
