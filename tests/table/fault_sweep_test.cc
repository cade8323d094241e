// Fails each storage call of each operation in turn, and each allocation, and then cuts the power.
//
// By default the formats take turns, every storage call fails in one way, and a sample of the
// allocations. WIMBLE_SOAK asks for all of them in every way, with both formats, on one thread and
// on several.

#include "support/arrays.h"
#include "support/batches.h"
#include "support/faults.h"
#include "table/change/add_columns.h"
#include "table/change/alter_columns.h"
#include "table/change/append.h"
#include "table/change/join_columns.h"
#include "table/change/rows.h"
#include "table/commit/clone.h"
#include "table/commit/pieces.h"
#include "table/history.h"
#include "table/index/maintenance.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"
#include "table/upkeep/cleanup.h"
#include "table/upkeep/compaction.h"
#include "table/upkeep/drop.h"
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

// Each fragment has a payload for the data file, one for a shared sidecar and one for its own.
void PutBlobs(const Line& line, const DataFormat& format, WriteMode mode) {
  const std::vector<std::optional<std::string>> payloads{"in", "shared", "one of its own",
                                                         "IN", "SHARED", "ONE OF ITS OWN"};
  Array rows = StructArray({{"key", NumberArray<int64_t>({0, 1, 2, 3, 4, 5})},
                            {"blob", TextArray(payloads, TypeId::kLargeBinary)}});
  std::vector<Field> fields = rows.type->children;
  fields[1].metadata = {{"lance-encoding:blob", "true"},
                        {"lance-encoding:blob-inline-size-threshold", "2"},
                        {"lance-encoding:blob-dedicated-size-threshold", "8"}};
  rows.type = MakeSchema(std::move(fields)).type;
  OneBatch batch(rows);
  WriteRows(*OpenLatest(line), batch,
            {.mode = mode, .format = format, .fragments = {.max_rows = 3}}, {}, {});
}

void SwitchToBlobs(const Line& line, const DataFormat& format) {
  PutBlobs(line, format, WriteMode::kOverwrite);
  const std::vector<FileInfo> files = line.home->root.store->ListTree("t/data");
  EXPECT_EQ(std::ranges::count_if(files, [](auto& file) { return file.name.ends_with(".blob"); }),
            4);
}

void CompactAll(const Line& line, const DataFormat& /*format*/) {
  CompactionMetrics metrics;
  Compact(*OpenLatest(line), {}, {}, metrics);
}

void CleanUpAll(const Line& line, const DataFormat& /*format*/) {
  CleanUp(line, {.retain_versions = 1, .fail_if_tagged = false}, {});
}

Line CloneOf(const Line& line) {
  return {std::make_shared<Home>(Home{line.home->context, {line.home->root.store, "clone"}})};
}

// As workers and their driver do it. The driver repeats a commit whose outcome it cannot learn.
void WriteThenCommit(const Line& line, const DataFormat& /*format*/) {
  const TablePtr table = OpenLatest(line);
  Draft worker(*table);
  OneBatch rows = KeyedRows(8, 8);
  const Operation append =
      StageRows(worker, rows, {.mode = WriteMode::kAppend, .fragments = {.max_rows = 4}}, {});
  const CommitOptions options{.uuid = Uuid::Random().ToString()};
  const auto commit = [&] {
    Draft driver(*table);
    CheckPieces(*table, append, {});
    Commit(driver, append, options, {});
  };
  try {
    commit();
    worker.Keep();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) throw;
    worker.Keep();
    try {
      commit();
      return;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the outcome is still unknown.
    }
    throw;
  }
}

enum class ChangeKind : uint8_t {
  kCommit,    // If it fails, it leaves no file.
  kRef,       // Writes a plain file, whose store cannot tell a late failure from an early one.
  kSteps,     // The first of them may stay, but they leave no rows' files.
  kDeletion,  // It may stop at any point.
};

struct Change {
  using Step = void (*)(const Line&, const DataFormat&);

  std::string_view name;
  Step run;
  ChangeKind kind = ChangeKind::kCommit;
  Step prepare = nullptr;  // Adds to the starting files, and never fails.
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
    {"join columns",
     [](const Line& line, auto&) {
       const TablePtr table = OpenLatest(line);
       const StopToken stop;
       OneBatch right(
           StructArray({{"key", NumberArray<int64_t>({6, 2})}, {"x", TextArray({"a", "b"})}}));
       const auto values =
           JoinColumns(*table, table->fragments().Entries(), right, {"key", "key"}, stop);
       AddColumns(*table, *values, stop);
     }},
    {"set config and metadata",
     [](const Line& line, auto&) {
       const op::MapUpdate update{{{"k", "v"}}};
       CommitPlain(line, op::UpdateConfig{.config = update, .table_metadata = update});
     }},
    {"write fragments, then commit them", WriteThenCommit},
    {"shallow clone",
     [](const Line& line, auto&) { CloneShallow(*OpenLatest(line), CloneOf(line)); }},
    {"deep clone",
     [](const Line& line, auto&) { CloneDeep(*OpenLatest(line), CloneOf(line), {}); }},
    {"tag", [](const Line& line, auto&) { CreateTag("new", *OpenLatest(line)); }, ChangeKind::kRef},
    {"move a tag", [](const Line& line, auto&) { MoveTag("old", *OpenLatest(line)); },
     ChangeKind::kRef},
    {"delete a tag", [](const Line& line, auto&) { DeleteTag(*line.home, "old"); },
     ChangeKind::kDeletion},
    {"branch", [](const Line& line, auto&) { CreateBranch("new", *OpenLatest(line)); },
     ChangeKind::kSteps},
    {"delete a branch", [](const Line& line, auto&) { DeleteBranch(line.home, "old", {}); },
     ChangeKind::kDeletion,
     [](const Line& line, auto& format) {
       PutRows(CreateBranch("old", *OpenLatest(line))->line(), format, WriteMode::kAppend, 8);
     }},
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
    {"optimize indexes", [](const Line& line, auto&) { OptimizeIndexes(*OpenLatest(line), {}, {}); },
     ChangeKind::kCommit,
     [](const Line& line, auto& format) { PutRows(line, format, WriteMode::kAppend, 8); }},
    {"compact", CompactAll, ChangeKind::kSteps},
    {"clean up", CleanUpAll, ChangeKind::kDeletion},
    {"append blobs",
     [](const Line& line, auto& format) { PutBlobs(line, format, WriteMode::kAppend); },
     ChangeKind::kCommit, SwitchToBlobs},
    {"move blobs",
     [](const Line& line, auto&) {
       UpdateRows(*OpenLatest(line), {{{"key", ParseSql("-key")}}, ParseSql("key < 4")}, {});
     },
     ChangeKind::kCommit, SwitchToBlobs},
    {"compact blobs", CompactAll, ChangeKind::kSteps, SwitchToBlobs},
    {"clean up blobs", CleanUpAll, ChangeKind::kDeletion,
     [](const Line& line, auto& format) {
       SwitchToBlobs(line, format);
       CompactAll(line, format);
     }},
});

// Two fragments, deletions, an index, a tag, and old versions with files of their own.
StoredFiles StartingFiles(const Change& change, const DataFormat& format) {
  if (change.name == "create") return {};
  const Machine machine({});
  const Line line = machine.Open();
  PutRows(line, format, WriteMode::kCreate, 100);
  PutRows(line, format, WriteMode::kOverwrite, 0);
  AddIndex(line, "key", "BTREE");
  CreateTag("old", *OpenLatest(line));
  DeleteRows(*OpenLatest(line), ParseSql("key = 1"), "", {}, {});
  if (change.prepare != nullptr) change.prepare(line, format);
  return machine.store->Visible();
}

std::string DescribeVersion(const TablePtr& table) {
  std::string text = Format("{} fragments", table->fragments().size());
  const Manifest& manifest = table->manifest();
  for (const IndexEntry& index : manifest.indexes) {
    text += Format(", index {} of version {}", index.name, index.table_version);
  }
  for (const StringMap* map : {&manifest.config, &manifest.metadata}) {
    for (const auto& [key, value] : *map) text += Format(", {}={}", key, value);
  }
  TableScanOptions options;
  options.with_row_id = true;
  options.blobs = BlobHandling::kPayloads;
  const TableScanner scanner(table, options);
  text += ToString(*scanner.schema().type);
  for (const Array& batch : scanner.ReadAll()) text += Print(batch);
  return text;
}

// All that a reader can see. Every version that is there must be sound.
std::string DescribeTable(const Line& line) {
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

std::string DescribeFiles(const StoredFiles& files) {
  const Machine machine(files);
  const Line line = machine.Open();
  return DescribeTable(line) + "; its clone: " + DescribeTable(CloneOf(line));
}

StoredFiles WithoutRecords(StoredFiles files) {
  std::erase_if(files, [](const auto& file) {
    return file.first.ends_with(".manifest") || file.first.ends_with(".txn") ||
           file.first.ends_with(".json");
  });
  return files;
}

class Sweep {
 public:
  Sweep(const Change& change, DataFormat format, size_t threads)
      : change_(change),
        format_(std::move(format)),
        threads_(threads),
        start_(StartingFiles(change, format_)),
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

    const bool only_deletes = change_.kind == ChangeKind::kDeletion;
    const bool may_have_landed = !failure || failure == ErrorCode::kCommitUnknown || only_deletes ||
                                 (plan.late && change_.kind == ChangeKind::kRef);
    const StoredFiles visible = machine.store->Visible();
    if (!may_have_landed && (in_memory || !plan.lasting)) ExpectNothingLeft(visible);
    // Every deletion is undone, or none, or the worst mix: manifests without the files they name.
    const StoredFiles none_undone = machine.store->Synced("no such suffix");
    const StoredFiles manifests_undone = machine.store->Synced(".manifest");
    EXPECT_TRUE(failure || manifests_undone == none_undone) << "a manifest came back";
    for (const StoredFiles& left :
         std::set{visible, machine.store->Synced(), none_undone, manifests_undone}) {
      const std::string state = left == start_ ? before_ : DescribeFiles(left);
      EXPECT_TRUE((state == after_ && may_have_landed) ||
                  (state == before_ && (failure || before_ == after_)))
          << state << "\nbefore: " << before_ << "\nafter: " << after_;
    }
    return fired && !testing::Test::HasFailure();
  }

 private:
  void ExpectNothingLeft(const StoredFiles& visible) const {
    if (change_.kind == ChangeKind::kSteps) {
      EXPECT_EQ(WithoutRecords(visible), WithoutRecords(start_)) << "files were left behind";
    } else {
      EXPECT_EQ(visible, start_) << "files were left behind";
    }
  }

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
    // Only a Lance file holds payloads itself.
    const size_t turns = kChanges[i].name.ends_with("blobs") ? 2 : 1;
    for (size_t turn = 0; turn < turns; ++turn) {
      const Sweep sweep(kChanges[i], formats[(i + turn) % 2], 1);
      for (uint64_t step = 0; sweep.Try({step, step % 3 == 0, step % 2 == 0}, false);) ++step;
      for (uint64_t step = 0; sweep.Try({step, step % 2 == 0}, true);) step += 1 + step / 2;
    }
  }
}

TEST(FaultSweep, ACommitThatIsRepeatedLandsOnceAndLasts) {
  const Change change{"write fragments, then commit them", WriteThenCommit};
  const Sweep sweep(change, DataFormat(), 1);
  for (uint64_t step = 0; sweep.Try({.step = step, .late = true}, false);) ++step;
}

TEST(FaultSweep, ADroppedTableStaysDropped) {
  const Machine machine(StartingFiles({"drop", nullptr}, DataFormat()));
  DropTable(machine.Open().home, {});
  EXPECT_EQ(machine.store->Synced(), StoredFiles());
}

TEST(FaultSweep, DeletionsAreNotSyncedUnlessDurable) {
  const StoredFiles start = StartingFiles({"delete", nullptr}, DataFormat());
  const Machine machine(start);
  Home home = *machine.Open().home;
  home.durable = false;
  DeleteTag(home, "old");
  CleanUpAll({std::make_shared<Home>(home)}, {});
  EXPECT_NE(machine.store->Visible(), start);
  EXPECT_EQ(machine.store->Synced(), start);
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
