// Manifests and transactions alone, and whole tables in memory.

#include "fuzz/targets.h"
#include "table/change/rows.h"
#include "table/history.h"
#include "table/read/table_scanner.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"
#include "table/upkeep/cleanup.h"
#include "table/verify/verify.h"

namespace wimble::fuzz {
namespace {

using namespace table;

constexpr std::string_view kTableFolder = "outer/table";

void RequireInside(const Location& file) {
  Require(file.path.starts_with(Format("{}/", kTableFolder)) &&
              (file.path + '/').find("/../") == std::string::npos,
          "a path leads outside the table");
}

void CheckTransaction(const Buffer& message) {
  const Transaction transaction = Transaction::Parse(message);
  if (std::holds_alternative<op::Unknown>(transaction.operation)) return;
  const std::string written = transaction.Serialize();
  Require(Succeeds([&] { Transaction::Parse(Buffer::Own(written)); }),
          "a transaction that was written does not parse");
}

HomePtr MakeHome(std::shared_ptr<Store> store) {
  return std::make_shared<Home>(Home{.context = SmallContext(),
                                     .root = {std::move(store), std::string(kTableFolder)},
                                     .verify = false});
}

void Put(Store& store, const std::string& path, std::string_view contents) {
  const std::unique_ptr<OutputFile> output = store.Create(path, {});
  output->Append(AsBytes(contents));
  output->Commit();
}

// Each file is "\n#FILE ", its name, a newline and its contents. Returns false for a table with a
// base, which may be anywhere: the fuzzer must reach nothing real.
bool Unpack(std::string_view archive, Store& store) {
  constexpr std::string_view kMark = "\n#FILE ";
  bool has_bases = false;
  while (archive.starts_with(kMark)) {
    const std::string_view entry = archive.substr(0, archive.find(kMark, 1)).substr(kMark.size());
    archive.remove_prefix(kMark.size() + entry.size());
    const std::string_view name = entry.substr(0, entry.find('\n'));
    const std::string contents =
        Resealed(std::string(entry.substr(std::min(name.size() + 1, entry.size()))));
    Put(store, Format("{}/{}", kTableFolder, name), contents);
    if (!name.ends_with(".manifest")) continue;
    Succeeds([&] { has_bases |= !Manifest::Parse(Buffer::Own(contents), false).bases.empty(); });
  }
  return !has_bases;
}

void ReadTable(const TablePtr& table, uint64_t seed) {
  constexpr auto kFilters = std::to_array({"id >= 0", "id = 7", "kind = 'kind 3'", "id IS NULL",
                                           "array_has(tags, 2)", "price < 90", "_rowid > 4"});
  const auto check = [](const TableScanner& scanner, const std::vector<Array>& batches) {
    for (const Array& batch : batches) RequireValid(batch, *scanner.schema().type);
  };
  TableScanOptions options;
  options.with_row_id = true;
  Succeeds([&] {
    const TableScanner scanner(table, options);
    Succeeds([&] { check(scanner, scanner.Take(std::array<uint64_t, 3>{9, 0, 17})); });
    check(scanner, scanner.TakeIds(std::array<uint64_t, 3>{13, 2, 21}));
  });
  options.limit = 100;
  if (seed % 8 < kFilters.size()) options.filter = ParseSql(kFilters[seed % 8]);
  if (seed / 8 % 4 == 0) options.columns = {{"id"}, {"_row_last_updated_at_version"}};
  const TableScanner scanner(table, options);
  check(scanner, scanner.ReadAll());
}

}  // namespace

void FuzzTable(Bytes input) {
  const std::shared_ptr<Store> store = MakeMemoryStore();
  if (!Unpack(AsText(input), *store)) return;
  const Line line{MakeHome(store)};
  const uint64_t seed = Hash(input);
  Succeeds([&] { ListTags(*line.home); });
  Succeeds([&] { ListBranches(*line.home); });
  const TablePtr table = OpenLatest(line);
  // A few bytes may rightly stand for billions of rows, which would take long.
  for (const FragmentSummary& fragment : table->fragments()) {
    if (fragment.physical_rows > 100'000) return;
  }
  Succeeds([&] { ReadTable(table, seed); });
  if (seed >> 60 == 0) VerifyVersion(*table, {});
  if (seed >> 60 == 1) DeleteRows(*table, ParseSql("id % 4 = 0"), "", {.retries = 0}, {});
  if (seed >> 60 != 2) return;
  Put(*store, "outer/bystander.lance", "");
  Succeeds([&] { CleanUp(line, {.retain_versions = 1, .delete_unverified = true}, {}); });
  Require(store->List("outer").size() == 1, "cleanup has deleted a file outside the table");
}

void FuzzManifest(Bytes input) {
  Memory& memory = SmallContext()->memory();
  const Buffer bytes = memory.Copy(input);
  if (!AsText(input).ends_with("LANC")) return CheckTransaction(bytes);
  Manifest manifest = Manifest::Parse(bytes, false);
  Succeeds([&] { CheckTransaction(manifest.transaction); });
  Succeeds([&] { manifest.NextFieldId(); });
  const Buffer written = manifest.Serialize(memory);
  Require(Succeeds([&] { Manifest::Parse(written, true); }),
          "a manifest that was written does not parse");

  // A base may be anywhere, and the fuzzer must reach nothing real.
  manifest.bases.clear();
  const Table table({MakeHome(MakeMemoryStore())}, manifest, {});
  for (const IndexEntry& index : manifest.indexes) {
    index.Kind();
    Succeeds([&] { RequireInside(table.LocateIndex(index)); });
  }
  for (const FragmentEntry& fragment : manifest.fragments.Entries()) {
    for (const DataFileEntry& file : fragment.files) {
      Succeeds([&] { RequireInside(table.LocateData(file)); });
    }
    if (fragment.deletions) RequireInside(table.LocateDeletions(fragment.id, *fragment.deletions));
  }
}

}  // namespace wimble::fuzz
