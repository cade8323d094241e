// Manifests and transactions alone, and whole tables in memory.

#include "fuzz/targets.h"
#include "table/history.h"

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

}  // namespace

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
