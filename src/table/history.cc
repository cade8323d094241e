#include "table/history.h"

#include <algorithm>

#include "base/parse_number.h"
#include "base/task_queue.h"
#include "table/deletions.h"
#include "table/format/flags.h"

namespace wimble::table {
namespace {

constexpr std::string_view kManifestSuffix = ".manifest";
constexpr size_t kDescendingDigits = 20;

std::vector<VersionName> ParseVersionNames(const std::vector<std::string>& files) {
  std::vector<VersionName> names;
  for (const std::string& file : files) {
    if (const auto name = VersionName::Parse(file)) names.push_back(*name);
  }
  std::ranges::sort(names, {}, &VersionName::version);
  return names;
}

template <class Open>
auto UnlessMissing(const Open& open) -> decltype(open()) {
  try {
    return open();
  } catch (const NotFoundError&) {
    return nullptr;
  }
}

[[noreturn]] void ThrowNoTable(const Line& line) {
  if (line.branch) {
    throw NotFoundError("{}: branch '{}' was not found", line.home->root.uri(), *line.branch);
  }
  throw NotFoundError("{}: no table was found there", line.folder().uri());
}

// A path that leads straight to a branch's folder names the same table as its root does.
Line WithRoot(const Line& line, const Manifest& manifest) {
  if (line.branch || !manifest.branch) return line;
  const std::string suffix = "/tree/" + *manifest.branch;
  if (!line.home->root.path.ends_with(suffix)) return line;
  auto home = std::make_shared<Home>(*line.home);
  home->root.path.resize(home->root.path.size() - suffix.size());
  return {std::move(home), manifest.branch};
}

// Null if there is no table. `known` may be null, and is returned if it is the newest.
TablePtr TryOpenLatest(const Line& line, const Table* known) {
  // Cleanup may take a version between the listing and the read, but only if there is a newer one.
  for (uint64_t missing = 0;;) {
    const std::optional<VersionName> name = FindLatest(line);
    if (!name) return nullptr;
    if (known != nullptr && known->version() == name->version && IsStillStored(*known) == true) {
      return known->shared_from_this();
    }
    if (name->version == missing) return OpenVersion(line, *name);
    if (TablePtr table = UnlessMissing([&] { return OpenVersion(line, *name); })) return table;
    missing = name->version;
  }
}

VersionSummary Summarize(const Table& table) {
  VersionSummary summary{table.version(), table.manifest().timestamp_nanos, table.manifest_size(),
                         table.fragments().size(), CountLiveRows(table)};
  for (size_t i = 0; i < table.fragments().size(); ++i) {
    const FragmentEntry fragment = table.fragments().Entry(i);
    summary.deleted_rows += fragment.physical_rows;
    summary.deletion_files += fragment.deletions ? 1 : 0;
    summary.data_files += fragment.files.size();
    for (const DataFileEntry& file : fragment.files) summary.data_bytes += file.size_bytes;
  }
  summary.deleted_rows -= summary.rows;
  return summary;
}

}  // namespace

std::optional<VersionName> VersionName::Parse(std::string_view file_name) {
  if (!file_name.ends_with(kManifestSuffix)) return std::nullopt;
  const std::string_view digits = file_name.substr(0, file_name.size() - kManifestSuffix.size());
  const std::optional<uint64_t> number = ParseWholeText<uint64_t>(digits);
  if (!number) return std::nullopt;
  const VersionName name = digits.size() == kDescendingDigits
                               ? VersionName{~*number, ManifestNaming::kDescending}
                               : VersionName{*number, ManifestNaming::kAscending};
  if (name.version == 0 || name.version > INT64_MAX || digits[0] == '0') return std::nullopt;
  return name;
}

std::string VersionName::ToPath() const {
  if (version > INT64_MAX) return Format("_versions/d{}{}", version, kManifestSuffix);  // Detached.
  return Format("_versions/{}{}", naming == ManifestNaming::kAscending ? version : ~version,
                kManifestSuffix);
}

std::vector<VersionName> ListVersions(const Line& line) {
  const Location folder = line.folder();
  return ParseVersionNames(folder.store->List(folder.Join("_versions")));
}

// The next version is never guessed at: cleanup may have left a gap there.
std::optional<VersionName> FindLatest(const Line& line) {
  constexpr size_t kFirstNames = 8;  // Enough to see past a few staging files.
  const Location folder = line.folder();
  const std::vector<std::string> files =
      folder.store->ListFirst(folder.Join("_versions"), kFirstNames);
  std::vector<VersionName> names = ParseVersionNames(files);
  const bool has_newest = !names.empty() && names[0].naming == ManifestNaming::kDescending;
  if (!has_newest && files.size() == kFirstNames) names = ListVersions(line);
  return names.empty() ? std::nullopt : std::optional(names.back());
}

TablePtr OpenVersion(const Line& line, VersionName name) {
  const Location file = line.folder().Child(name.ToPath());
  const Buffer bytes = ReadWhole(*file.store->Open(file.path), line.home->context->memory());
  return WithErrorContext([&] { return file.uri(); },
                          [&] {
                            Manifest manifest = Manifest::Parse(bytes, line.home->verify);
                            if (manifest.version != name.version) {
                              throw CorruptError("it holds version {}, not {}", manifest.version,
                                                 name.version);
                            }
                            const Line own = WithRoot(line, manifest);
                            return std::make_shared<Table>(own, std::move(manifest), name.naming);
                          });
}

TablePtr OpenVersion(const Line& line, uint64_t version) {
  for (const ManifestNaming naming : {ManifestNaming::kDescending, ManifestNaming::kAscending}) {
    const auto open = [&] { return OpenVersion(line, {version, naming}); };
    if (TablePtr table = UnlessMissing(open)) return table;
  }
  const std::optional<VersionName> latest = FindLatest(line);
  if (!latest) ThrowNoTable(line);
  throw NotFoundError("{}: version {} was not found; the newest is {}", line.folder().uri(),
                      version, latest->version);
}

TablePtr OpenLatest(const Line& line) {
  TablePtr table = TryOpenLatest(line, nullptr);
  if (!table) ThrowNoTable(line);
  return table;
}

// Writers' clocks may disagree, so times need not rise with versions, and cannot be bisected.
TablePtr OpenAsOf(const Line& line, int64_t timestamp_nanos, const StopToken& stop) {
  const std::vector<VersionName> names = ListVersions(line);
  if (names.empty()) ThrowNoTable(line);
  for (auto name = names.rbegin(); name != names.rend(); ++name) {
    stop.Poll();
    TablePtr table = UnlessMissing([&] { return OpenVersion(line, *name); });
    if (table && table->manifest().timestamp_nanos <= timestamp_nanos) return table;
  }
  throw NotFoundError("{}: that time is earlier than the first version", line.folder().uri());
}

TablePtr Refresh(const Table& table) {
  TablePtr latest = TryOpenLatest(table.line(), &table);
  if (!latest && table.exists()) ThrowNoTable(table.line());
  return latest ? latest : table.shared_from_this();
}

// A manifest ends with its time, its transaction's name and, from Wimble, its checksum.
std::optional<bool> IsStillStored(const Table& table) {
  const Location file = table.folder().Child(VersionName{table.version(), table.naming()}.ToPath());
  const auto input = UnlessMissing([&] { return file.store->Open(file.path); });
  if (!input) return std::nullopt;
  const Bytes ours = table.manifest().file.bytes();
  if (input->size() != ours.size()) return false;
  std::array<uint8_t, 4096> room;
  const std::span tail = std::span(room).first(std::min(room.size(), ours.size()));
  input->Read(ours.size() - tail.size(), tail);
  return AsText(tail) == AsText(ours.last(tail.size()));
}

void RequireStillStored(const Table& table) {
  if (IsStillStored(table) != true) {
    throw NotFoundError("{}: version {} is gone", table.folder().uri(), table.version());
  }
}

TablePtr OpenOrPrepare(const Line& line, const NewTableOptions& options) {
  if (TablePtr table = TryOpenLatest(line, nullptr)) return table;
  if (line.branch) ThrowNoTable(line);
  Manifest empty{.format = options.format};
  if (options.stable_row_ids) empty.reader_flags = empty.writer_flags = kStableRowIds;
  return std::make_shared<Table>(line, std::move(empty), options.naming);
}

std::optional<Transaction> ReadTransaction(const Table& table) {
  const Manifest& manifest = table.manifest();
  const auto where = [&] {
    return Format("{}: the transaction of version {}", table.folder().uri(), table.version());
  };
  return WithErrorContext(where, [&]() -> std::optional<Transaction> {
    if (!manifest.transaction.empty()) return Transaction::Parse(manifest.transaction);
    if (manifest.transaction_file.empty()) return std::nullopt;
    CheckRelativePath(manifest.transaction_file);
    const Location file = table.folder().Child("_transactions/" + manifest.transaction_file);
    const auto input = UnlessMissing([&] { return file.store->Open(file.path); });
    if (!input) return std::nullopt;
    return Transaction::Parse(ReadWhole(*input, table.memory()));
  });
}

std::vector<VersionSummary> SummarizeVersions(const Line& line, std::span<const uint64_t> versions,
                                              const StopToken& stop) {
  std::vector<VersionSummary> summaries(versions.size());
  Context& context = *line.home->context;
  ParallelFor(context, stop, context.threads(), versions.size(), [&](size_t i) {
    const TablePtr table = UnlessMissing([&] { return OpenVersion(line, versions[i]); });
    if (table) summaries[i] = Summarize(*table);
  });
  std::erase_if(summaries, [](const VersionSummary& summary) { return summary.version == 0; });
  return summaries;
}

}  // namespace wimble::table
