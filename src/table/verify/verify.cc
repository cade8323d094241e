#include "table/verify/verify.h"

#include <ranges>
#include <unordered_map>

#include "table/deletions.h"
#include "table/history.h"
#include "table/ids/row_ids.h"
#include "table/read/fragment_reader.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"
#include "table/verify/blobs.h"

namespace wimble::table {
namespace {

HomePtr ColdAndChecked(Home home) {
  home.verify = true;
  home.cache = std::make_shared<CacheScope>(home.context->cache());
  return std::make_shared<Home>(std::move(home));
}

bool IsUnchecked(const FileVerdict& file) { return file.row_count && !file.has_checksums; }

// Each of its checks returns whether the thing is sound. Versions share most of their files, so the
// answers are remembered, and a problem is reported only the first time.
class TableChecker {
 public:
  TableChecker(const Home& home, const StopToken& stop)
      : home_(ColdAndChecked(home)), stop_(stop) {}

  void CheckLine(const std::optional<std::string>& branch, std::span<const VersionName> versions) {
    const bool is_first = !verdict_.newest_version;
    if (is_first) verdict_.newest_version = versions.back().version;
    for (const VersionName& name : versions | std::views::reverse) {
      place_ = {.version = name.version, .branch = branch};
      if (CheckVersion({home_, branch}, name) && is_first && !verdict_.newest_sound_version) {
        verdict_.newest_sound_version = name.version;
      }
    }
  }

  void CheckRefs() {
    const RefGuard guard = [&](const Location& file, FunctionRef<void()> read) {
      Check(file, read);
    };
    std::map<std::string, Branch> branches;
    place_ = {};
    Check(home_->root.Child("_refs/branches"), [&] { branches = ListBranches(*home_, guard); });
    for (const auto& entry : branches) {
      const Line line{home_, entry.first};
      const std::vector<VersionName> versions = ListVersions(line);
      if (!versions.empty()) CheckLine(line.branch, versions);
      place_ = {.branch = line.branch};
      if (versions.empty()) Report(line.folder(), {ErrorCode::kNotFound, "it has no version"});
    }
    std::map<std::string, Tag> tags;
    place_ = {};
    Check(home_->root.Child("_refs/tags"), [&] { tags = ListTags(*home_, guard); });
    for (const auto& [name, tag] : tags) {
      const std::vector<VersionName> versions = ListVersions({home_, tag.branch});
      if (std::ranges::count(versions, tag.version, &VersionName::version) != 0) continue;
      Report(home_->root.Child(Format("_refs/tags/{}.json", name)),
             {ErrorCode::kNotFound, Format("it names version {}, which is gone", tag.version)});
    }
  }

  TableVerdict Finish() { return std::move(verdict_); }

 private:
  void Report(const Location& file, Problem problem) {
    TableProblem& added = verdict_.problems.emplace_back(place_);
    static_cast<Problem&>(added) = std::move(problem);
    added.file = file.uri();
  }

  bool Check(const Location& file, FunctionRef<void()> check) {
    stop_.Poll();
    std::optional<Problem> problem = FindProblem(file.uri(), check);
    if (problem) Report(file, *problem);
    return !problem;
  }

  bool Once(const std::string& key, FunctionRef<bool()> check) {
    if (const auto known = answers_.find(key); known != answers_.end()) return known->second;
    const bool sound = check();
    return answers_[key] = sound;
  }

  void Count(bool has_checksums) {
    ++verdict_.files;
    if (!has_checksums) ++verdict_.files_without_checksums;
  }

  bool CheckVersion(const Line& line, VersionName name) {
    manifest_ = line.folder().Child(name.ToPath());
    TablePtr table;
    if (!Check(manifest_, [&] { table = OpenVersion(line, name); })) return false;
    Count(table->manifest().has_checksum);
    CheckTransaction(*table);
    bool sound = true;
    for (const IndexEntry& index : table->manifest().indexes) sound &= CheckIndex(*table, index);
    for (size_t i = 0; i < table->fragments().size(); ++i) {
      const FragmentSummary& fragment = table->fragments()[i];
      place_.fragment = fragment.id;
      sound &= Once(Format("{}#{}", table->folder().path, Hash(fragment.message)),
                    [&] { return CheckFragment(*table, i); });
    }
    place_.fragment.reset();
    // Building the index of row IDs finds any that is live twice.
    return sound && Check(manifest_, [&] { FindAddress(*table, 0); });
  }

  // Only other writers read it, so it leaves the version sound. A file that repeats what the
  // manifest holds is never synced, and may rightly be missing or cut short.
  void CheckTransaction(const Table& table) {
    const Manifest& manifest = table.manifest();
    const Location file = table.folder().Child("_transactions/" + manifest.transaction_file);
    const bool is_inline = !manifest.transaction.empty();
    Check(is_inline ? manifest_ : file, [&] { ReadTransaction(table); });
    // Other writers may order the two copies differently.
    if (manifest.transaction_file.empty() || !is_inline || !manifest.has_checksum) return;
    Check(file, [&] {
      CheckRelativePath(manifest.transaction_file);
      Buffer copy;
      try {
        copy = ReadWhole(*file.store->Open(file.path), table.memory());
      } catch (const NotFoundError&) {
        return;
      }
      if (!AsText(manifest.transaction.bytes()).starts_with(AsText(copy.bytes()))) {
        throw CorruptError("it differs from its copy in the manifest");
      }
    });
  }

  bool CheckFragment(const Table& table, size_t position) {
    FragmentEntry fragment;
    std::vector<Location> files;
    std::optional<Location> deletions;
    if (!Check(manifest_, [&] {
          fragment = table.fragments().Entry(position);
          for (const DataFileEntry& file : fragment.files) files.push_back(table.LocateData(file));
          if (fragment.deletions && !fragment.deletions->inline_bitmap) {
            deletions = table.LocateDeletions(fragment.id, *fragment.deletions);
          }
        })) {
      return false;
    }
    bool sound = true;
    for (size_t i = 0; i < files.size(); ++i) {
      sound &= CheckFile(files[i], fragment.files[i].size_bytes, fragment.physical_rows);
    }
    if (deletions) {
      sound &= Once(deletions->uri(), [&] {
        Count(HasChecksum(*fragment.deletions));
        return Check(*deletions, [&] { DeletedRows(table, fragment); });
      });
    }
    const size_t problems = verdict_.problems.size();
    return sound &&
           Check(manifest_,
                 [&] {
                   CheckAssembly(table, fragment);
                   VerifyBlobs(table, fragment, stop_, [&](const Location& file, Problem problem) {
                     Report(file, problem);
                   });
                 }) &&
           verdict_.problems.size() == problems;
  }

  // Whether sound files make up the fragment that the manifest describes.
  static void CheckAssembly(const Table& table, const FragmentEntry& fragment) {
    DeletedRows(table, fragment);
    RowIdsOf(table, fragment);
    CreatedAtOf(table, fragment);
    UpdatedAtOf(table, fragment);
    FragmentReader(table.shared_from_this(), fragment, {})
        .Read(RowRange{0, std::min<uint64_t>(1, fragment.physical_rows)});
  }

  bool CheckIndex(const Table& table, const IndexEntry& index) {
    Location folder;
    if (!Check(manifest_, [&] {
          folder = table.LocateIndex(index);
          for (const IndexFile& file : index.files) CheckRelativePath(file.path);
        })) {
      return false;
    }
    return Once(folder.uri(), [&] {
      // Older writers list no files.
      std::vector<IndexFile> files = index.files;
      if (files.empty()) {
        for (const FileInfo& file : folder.store->ListTree(folder.path))
          files.push_back({file.name});
      }
      bool sound = !files.empty() || index.is_system();
      if (!sound) {
        Report(folder, {ErrorCode::kNotFound, Format("index '{}' has no files", index.name)});
      }
      for (const IndexFile& file : files) {
        sound &= CheckFile(folder.Child(file.path), file.size_bytes, std::nullopt);
      }
      return sound;
    });
  }

  // A size of 0 is unknown. Without a row count it is an index's file, which may be in a format
  // that Wimble never reads; then only its presence and size count.
  bool CheckFile(const Location& file, uint64_t size_bytes, std::optional<uint64_t> row_count) {
    return Once(file.uri(), [&] {
      bool is_read = row_count || file.path.ends_with(".lance");
      FileVerdict found;
      const bool fits = Check(file, [&] {
        const std::shared_ptr<InputFile> input = file.store->Open(file.path);
        if (size_bytes != 0 && input->size() != size_bytes) {
          throw CorruptError("it has {} bytes, but the manifest says {}", input->size(),
                             size_bytes);
        }
        if (!is_read) return;
        found = VerifyFile(*home_->context, input, stop_);
        if (!row_count && !found.row_count && found.problems[0].code == ErrorCode::kUnsupported) {
          found = {};
          is_read = false;
        }
        if (row_count && found.row_count && found.row_count != row_count) {
          throw CorruptError("it has {} rows, but the manifest says {}", *found.row_count,
                             *row_count);
        }
      });
      Count(is_read && !IsUnchecked(found));
      for (const Problem& problem : found.problems) Report(file, problem);
      return fits && found.problems.empty();
    });
  }

  HomePtr home_;
  const StopToken& stop_;
  TableVerdict verdict_;
  TableProblem place_;  // Where the checks have got to.
  Location manifest_;
  std::unordered_map<std::string, bool> answers_;
};

// A web server answers for a folder with a page, which opens as a file does.
bool ListsVersions(const HomePtr& home) {
  try {
    return home->root.origin.starts_with("http") && !ListVersions({home}).empty();
  } catch (const UnsupportedError&) {
    return false;
  }
}

}  // namespace

TableVerdict VerifyTable(const Line& line, const StopToken& stop) {
  const std::vector<VersionName> versions = ListVersions(line);
  if (versions.empty()) throw NotFoundError("{}: there is no file or table", line.folder().uri());
  TableChecker checker(*line.home, stop);
  checker.CheckLine(line.branch, versions);
  if (!line.branch) checker.CheckRefs();
  return checker.Finish();
}

TableVerdict VerifyVersion(const Table& table, const StopToken& stop) {
  TableChecker checker(table.home(), stop);
  checker.CheckLine(table.line().branch, std::array{VersionName{table.version(), table.naming()}});
  return checker.Finish();
}

TableVerdict VerifyFileOrTable(const HomePtr& home, const StopToken& stop) {
  std::shared_ptr<InputFile> input;
  try {
    input = home->root.store->Open(home->root.path);
  } catch (const Error& error) {
    // That is how stores refuse a folder.
    if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kInvalidArgument) throw;
    return VerifyTable({home}, stop);
  }
  FileVerdict found = VerifyFile(*home->context, input, stop);
  if (!found.problems.empty() && ListsVersions(home)) return VerifyTable({home}, stop);
  TableVerdict verdict{.files = 1, .files_without_checksums = IsUnchecked(found) ? 1U : 0U};
  for (Problem& problem : found.problems) {
    verdict.problems.push_back({std::move(problem), home->root.uri()});
  }
  return verdict;
}

}  // namespace wimble::table
