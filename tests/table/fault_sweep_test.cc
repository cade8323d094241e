// Fails each storage call of each operation in turn, and each allocation, and then cuts the power.
//
// By default every storage call fails in one way, and a sample of the allocations. WIMBLE_SOAK asks
// for all of them in every way, with both formats, on one thread and on several.

#include "support/arrays.h"
#include "support/batches.h"
#include "support/faults.h"
#include "table/change/add_columns.h"
#include "table/change/alter_columns.h"
#include "table/change/append.h"
#include "table/change/rows.h"
#include "table/history.h"
#include "table/index/maintenance.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"
#include "table/upkeep/cleanup.h"
#include "table/upkeep/compaction.h"
#include "table/upsert/upsert.h"
#include "table/verify/verify.h"

namespace wimble::table {
namespace {

using StoredFiles = FaultyStore::Files;

// A store, a budget and threads of their own.
struct Machine {
  explicit Machine(const StoredFiles& files, size_t threads = 1)
      : store(std::make_shared<FaultyStore>(files)) {
    context->set_threads(threads);
  }
  Line Open() const { return {std::make_shared<Home>(Home{context, {store, "t"}})}; }

  std::shared_ptr<FaultyStore> store;
  std::shared_ptr<FaultyAllocator> allocator = std::make_shared<FaultyAllocator>();
  std::shared_ptr<Context> context = std::make_shared<Context>(nullptr, allocator);
};

OneBatch KeyedRows(int64_t first, int64_t count) {
  std::vector<std::optional<int64_t>> keys;
  std::vector<std::optional<std::string>> names;
  for (int64_t key = first; key < first + count; ++key) {
    keys.emplace_back(key);
    names.emplace_back(Format("{} from {}", key, first));
  }
  return OneBatch(StructArray({{"key", NumberArray(keys)}, {"name", TextArray(names)}}));
}

TablePtr PutRows(const Line& line, const DataFormat& format, WriteMode mode, int64_t first) {
  OneBatch rows = KeyedRows(first, 8);
  return WriteRows(*OpenOrPrepare(line, {format, true}), rows,
                   {.mode = mode, .fragments = {.max_rows = 4}}, {}, {});
}

void CommitPlain(const Line& line, Operation operation) {
  Draft draft(*OpenLatest(line));
  Commit(draft, std::move(operation), {}, {});
}

void AddIndex(const Line& line, std::string column, std::string kind) {
  CreateIndex(*OpenLatest(line), {std::move(column), std::move(kind)}, {});
}

struct Change {
  std::string_view name;
  void (*run)(const Line&, const DataFormat&);
  // Otherwise it takes several steps, of which the first may stay, or it only deletes.
  bool is_one_commit = true;
};

const auto kChanges = std::to_array<Change>({
    {"create",
     [](const Line& line, auto& format) { PutRows(line, format, WriteMode::kCreate, 0); }},
    {"append",
     [](const Line& line, auto& format) { PutRows(line, format, WriteMode::kAppend, 8); }},
    {"delete through a stale handle",
     [](const Line& line, auto&) {
       const TablePtr stale = OpenVersion(line, {3, ManifestNaming::kDescending});
       DeleteRows(*stale, ParseSql("key = 2"), "", {}, {});
     }},
    {"overwrite",
     [](const Line& line, auto& format) { PutRows(line, format, WriteMode::kOverwrite, 8); }},
    {"delete", [](const Line& line,
                  auto&) { DeleteRows(*OpenLatest(line), ParseSql("key % 3 = 0"), "", {}, {}); }},
    {"update",
     [](const Line& line, auto&) {
       UpdateRows(*OpenLatest(line), {{{"name", ParseSql("'new'")}}, ParseSql("key % 3 = 0")}, {});
     }},
    {"add a column",
     [](const Line& line, auto&) {
       const TablePtr table = OpenLatest(line);
       const StopToken stop;
       const auto values =
           ComputeColumns(*table, table->fragments().Entries(), {{"x", ParseSql("-key")}}, stop);
       AddColumns(*table, *values, stop);
     }},
    {"cast a column",
     [](const Line& line, auto&) {
       const Alteration cast{.path = "key", .type = Field{"", MakeType(TypeId::kInt32)}};
       AlterColumns(*OpenLatest(line), {&cast, 1}, {});
     }},
    {"drop a column",
     [](const Line& line, auto&) {
       DropColumns(*OpenLatest(line), std::vector<std::string>{"name"}, {});
     }},
    {"restore", [](const Line& line, auto&) { CommitPlain(line, op::Restore{1}); }},
    {"tag", [](const Line& line, auto&) { CreateTag("new", *OpenLatest(line)); }},
    {"move a tag", [](const Line& line, auto&) { MoveTag("old", *OpenLatest(line)); }},
    {"branch", [](const Line& line, auto&) { CreateBranch("new", *OpenLatest(line)); }, false},
    {"upsert",
     [](const Line& line, auto&) {
       OneBatch rows = KeyedRows(5, 6);
       UpsertCounts counts;
       Upsert(*OpenLatest(line), Spool(line.home->context, rows, {}),
              {.keys = {"key"}, .when_matched = WhenMatched::kUpdate, .insert_unmatched = true}, {},
              {}, counts);
     }},
    {"index", [](const Line& line, auto&) { AddIndex(line, "name", "BITMAP"); }},
    {"drop an index", [](const Line& line, auto&) { DropIndex(*OpenLatest(line), "key_idx", {}); }},
    {"compact",
     [](const Line& line, auto&) {
       CompactionMetrics metrics;
       Compact(*OpenLatest(line), {}, {}, metrics);
     },
     false},
    {"clean up",
     [](const Line& line, auto&) {
       CleanUp(line, {.retain_versions = 1, .fail_if_tagged = false}, {});
     },
     false},
});

// Two fragments, deletions, an index, a tag, and old versions with files of their own.
StoredFiles StartingFiles(const DataFormat& format) {
  const Machine machine({});
  const Line line = machine.Open();
  PutRows(line, format, WriteMode::kCreate, 100);
  PutRows(line, format, WriteMode::kOverwrite, 0);
  AddIndex(line, "key", "BTREE");
  CreateTag("old", *OpenLatest(line));
  DeleteRows(*OpenLatest(line), ParseSql("key = 1"), "", {}, {});
  return machine.store->Visible();
}

std::string DescribeVersion(const TablePtr& table) {
  std::string text = Format("{} fragments", table->fragments().size());
  for (const IndexEntry& index : table->manifest().indexes) text += ", index " + index.name;
  TableScanOptions options;
  options.with_row_id = true;
  const TableScanner scanner(table, options);
  text += ToString(*scanner.schema().type);
  for (const Array& batch : scanner.ReadAll()) text += Print(batch);
  return text;
}

// All that a reader can see. Every version that is there must be sound.
std::string DescribeFiles(const StoredFiles& files) {
  const Machine machine(files);
  const Line line = machine.Open();
  if (!FindLatest(line)) return "no table";
  std::string text = DescribeVersion(OpenLatest(line));
  for (const auto& [name, tag] : ListTags(*line.home)) text += Format(", {} {}", name, tag.version);
  for (const auto& entry : ListBranches(*line.home)) {
    if (FindLatest({line.home, entry.first})) {
      text += ", branch " + DescribeVersion(OpenLatest({line.home, entry.first}));
    }
  }
  for (const TableProblem& problem : VerifyTable(line, {}).problems) {
    // A branch is recorded ahead of its first version.
    if (problem.version || !problem.branch) text += ", " + problem.file + ": " + problem.message;
  }
  return text;
}

class Sweep {
 public:
  Sweep(const Change& change, DataFormat format, size_t threads)
      : change_(change),
        format_(std::move(format)),
        threads_(threads),
        start_(change.name == "create" ? StoredFiles() : StartingFiles(format_)),
        before_(DescribeFiles(start_)) {
    const Machine machine(start_);
    change.run(machine.Open(), format_);
    EXPECT_NE(machine.store->Visible(), start_);
    after_ = DescribeFiles(machine.store->Visible());
  }

  // Returns whether the operation got as far as the fault.
  bool Try(Faults::Plan plan, bool in_memory) const {
    SCOPED_TRACE(Format("{}, {}, {} step {}{}{}", change_.name, format_.name,
                        in_memory ? "memory" : "storage", plan.step,
                        plan.lasting ? ", lasting" : "", plan.late ? ", late" : ""));
    const Machine machine(start_, threads_);
    Faults& faults = in_memory ? machine.allocator->faults : machine.store->faults;
    faults.Arm(plan);
    std::optional<ErrorCode> failure;
    try {
      change_.run(machine.Open(), format_);
    } catch (const Error& error) {
      failure = error.code();
      const ErrorCode expected = in_memory ? ErrorCode::kLimit : ErrorCode::kStorage;
      EXPECT_TRUE(faults.fired() && (failure == expected || failure == ErrorCode::kCommitUnknown))
          << error.what();
    }
    const bool fired = faults.fired();
    faults.Arm({});
    EXPECT_EQ(machine.allocator->outstanding, 0);
    EXPECT_EQ(machine.context->memory().used(), 0U);

    const StoredFiles visible = machine.store->Visible();
    // A tag is a plain file, whose store cannot tell a late failure from an early one.
    const bool may_have_landed = !failure || failure == ErrorCode::kCommitUnknown ||
                                 (plan.late && change_.name.ends_with("tag"));
    if (!may_have_landed && change_.is_one_commit && (in_memory || !plan.lasting)) {
      EXPECT_EQ(visible, start_) << "files were left behind";
    }
    for (const StoredFiles& left :
         std::set{visible, machine.store->Synced(true), machine.store->Synced(false)}) {
      const std::string state = left == start_ ? before_ : DescribeFiles(left);
      EXPECT_TRUE((state == after_ && may_have_landed) ||
                  (state == before_ && (failure || before_ == after_)))
          << state << "\nbefore: " << before_ << "\nafter: " << after_;
    }
    return fired && !testing::Test::HasFailure();
  }

 private:
  const Change& change_;
  DataFormat format_;
  size_t threads_;
  StoredFiles start_;
  std::string before_;
  std::string after_;
};

TEST(FaultSweep, AChangeLeavesTheOldVersionOrTheNew) {
  const std::array formats{DataFormat(), DataFormat::Vortex()};
  for (size_t i = 0; i < kChanges.size(); ++i) {
    const Sweep sweep(kChanges[i], formats[i % 2], 1);
    for (uint64_t step = 0; sweep.Try({step, step % 3 == 0, step % 2 == 0}, false);) ++step;
    for (uint64_t step = 0; sweep.Try({step, step % 2 == 0}, true);) step += 1 + step / 2;
  }
}

TEST(FaultSweep, EveryStepInEveryWay) {
  if (std::getenv("WIMBLE_SOAK") == nullptr) GTEST_SKIP();  // NOLINT(concurrency-mt-unsafe)
  uint64_t trials = 0;
  for (const DataFormat& format : {DataFormat(), DataFormat::Vortex()}) {
    for (const Change& change : kChanges) {
      for (const size_t threads : {1, 3}) {
        const Sweep sweep(change, format, threads);
        for (int way = 0; way < 6; ++way) {
          for (uint64_t step = 0; sweep.Try({step, way % 2 == 1, way / 2 == 1}, way >= 4); ++step) {
            ++trials;
          }
        }
      }
    }
  }
  std::printf("%s\n", Format("{} faults", trials).c_str());
}

}  // namespace
}  // namespace wimble::table
