#include "table/upkeep/cleanup.h"

#include <map>
#include <set>
#include <thread>

#include "base/parse_number.h"
#include "base/task_queue.h"
#include "table/format/flags.h"
#include "table/history.h"
#include "table/refs/branches.h"
#include "table/refs/tags.h"

namespace wimble::table {
namespace {

using std::chrono::microseconds;

constexpr std::chrono::weeks kDefaultAge{2};
constexpr std::chrono::weeks kLongestWrite{1};
constexpr std::chrono::minutes kLongestCommit{10};
constexpr std::string_view kManifestSuffix = ".manifest";
constexpr size_t kFilesAtOnce = 32;

// Reads some at a time, and visits them in order. Returns false if any has gone meanwhile.
bool VisitManifests(const Home& home, std::span<const std::string> paths, const StopToken& stop,
                    FunctionRef<void(size_t, Manifest)> visit) {
  Context& context = *home.context;
  OrderedResults<std::optional<Manifest>> reads(context, stop, context.threads());
  const size_t window = home.root.origin.empty() ? context.threads() : kFilesAtOnce;
  bool found_all = true;
  for (size_t next = 0, done = 0; done < paths.size(); ++done) {
    for (; next < paths.size() && reads.size() < window; ++next) {
      reads.Push([&, &path = paths[next]]() -> std::optional<Manifest> {
        try {
          const Buffer file = ReadWhole(*home.root.store->Open(path), context.memory());
          return WithErrorContext([&] { return home.root.origin + path; },
                                  [&] { return Manifest::Parse(file, /*verify=*/true); });
        } catch (const NotFoundError&) {
          return std::nullopt;
        }
      });
    }
    stop.Poll();
    std::optional<Manifest> manifest = reads.Pop();
    found_all &= manifest.has_value();
    if (manifest) visit(done, std::move(*manifest));
  }
  return found_all;
}

class Cleanup {
 public:
  Cleanup(const Line& line, const CleanupOptions& options, const StopToken& stop)
      : line_(line), home_(*line.home), folder_(line.folder()), options_(options), stop_(stop) {}

  CleanupReport Run() {
    const TablePtr newest = OpenLatest(line_);
    CheckWritable(newest->manifest());
    report_.newest_version = newest->version();
    // Files are listed ahead of manifests, so any commit that names one is either seen or recent.
    listing_ = folder_.store->ListTree(folder_.path);
    ChooseVersions();
    KeepUnjudgedManifests();
    if (!options_.delete_unverified) KeepContestedVersions();
    ChooseFiles();
    if (!options_.dry_run && !(expired_.empty() && unneeded_.empty())) {
      DeleteManifests();
      SpareFilesTakenUp();
      // No manifest may come back without its files, even one that another cleanup deleted.
      home_.SyncDeletions(folder_.Join("_versions"));
      DeleteFiles();
    }
    for (auto& [version, file] : expired_) report_.files.push_back(std::move(file));
    report_.files.insert(report_.files.end(), unneeded_.begin(), unneeded_.end());
    return std::move(report_);
  }

 private:
  bool IsOlder(int64_t nanos, microseconds age) const {
    return now_.time_since_epoch() / microseconds(1) - nanos / 1000 >= age.count();
  }

  const FileInfo* FindListed(const std::string& path) const {
    const auto found = std::ranges::lower_bound(listing_, path, {}, &FileInfo::name);
    return found != listing_.end() && found->name == path ? &*found : nullptr;
  }

  void Keep(const std::string& path, Manifest manifest) {
    CheckWritable(manifest);  // A feature that Wimble lacks may name files in a way of its own.
    needed_.Add(std::move(manifest));
    judged_.insert(path);
  }

  // The versions of this line that references hold, and for each the name of a tag, if any.
  std::map<uint64_t, std::string> FindPinnedVersions() {
    std::map<uint64_t, std::string> pinned;
    report_.branches.clear();
    for (const auto& [name, branch] : ListBranches(home_)) {
      if (branch.parent != line_.branch) continue;
      pinned.try_emplace(branch.parent_version);
      report_.branches.emplace_back(name, branch.parent_version);
    }
    for (const auto& [name, tag] : ListTags(home_)) {
      if (tag.branch == line_.branch) pinned[tag.version] = name;
    }
    return pinned;
  }

  void ChooseVersions() {
    std::vector<VersionName> names = ListVersions(line_);
    names.resize(names.size() - std::min(names.size(), options_.retain_versions.value_or(1)));
    if (options_.versions) {
      const std::set<uint64_t> listed(options_.versions->begin(), options_.versions->end());
      std::erase_if(names, [&](const VersionName& name) { return !listed.contains(name.version); });
    }
    std::optional<microseconds> age = options_.older_than;
    if (!age && !options_.retain_versions && !options_.versions) age = kDefaultAge;

    const std::map<uint64_t, std::string> pinned = FindPinnedVersions();
    std::vector<std::string> paths;
    for (const VersionName& name : names) paths.push_back(folder_.Join(name.ToPath()));
    VisitManifests(home_, paths, stop_, [&](size_t i, Manifest manifest) {
      const FileInfo* file = FindListed(names[i].ToPath());
      const bool is_old = file != nullptr && (!age || IsOlder(manifest.timestamp_nanos, *age));
      const auto pin = pinned.find(names[i].version);
      if (is_old && pin != pinned.end() && !pin->second.empty() && options_.fail_if_tagged) {
        throw InvalidArgumentError(
            "version {} is old but tagged '{}': delete the tag, or let tagged versions stay with "
            "error_if_tagged_old_versions=False",
            pin->first, pin->second);
      }
      if (!is_old || pin != pinned.end()) return Keep(paths[i], std::move(manifest));
      expired_[names[i].version] = {file->name, FileKind::kManifest, file->size};
      released_.Add(std::move(manifest));
      judged_.insert(paths[i]);
    });
  }

  // Of every line, detached commits too. A branch that is being made has a folder but no reference.
  std::vector<std::string> ListUnjudgedManifests() const {
    std::set<std::string> folders{home_.root.Join("_versions"), folder_.Join("_versions")};
    for (const auto& [name, branch] : ListBranches(home_)) {
      folders.insert(Line{line_.home, name}.folder().Join("_versions"));
    }
    const Location tree = home_.root.Child("tree");
    for (const FileInfo& file : tree.store->ListTree(tree.path)) {
      const std::string parent = file.name.substr(0, file.name.rfind('/'));
      if (parent.ends_with("/_versions")) folders.insert(tree.Join(parent));
    }
    std::vector<std::string> paths;
    for (const std::string& folder : folders) {
      for (const std::string& name : tree.store->List(folder)) {
        std::string path = Format("{}/{}", folder, name);
        if (name.ends_with(kManifestSuffix) && !judged_.contains(path)) {
          paths.push_back(std::move(path));
        }
      }
    }
    return paths;
  }

  // If a manifest vanishes, another cleanup is at work, and its successor may not have been listed.
  void KeepUnjudgedManifests() {
    constexpr int kMostListings = 100;
    for (int listing = 0; listing < kMostListings; ++listing) {
      const std::vector<std::string> paths = ListUnjudgedManifests();
      const auto keep = [&](size_t i, Manifest manifest) { Keep(paths[i], std::move(manifest)); };
      if (VisitManifests(home_, paths, stop_, keep)) return;
    }
    throw ConflictError("{}: its manifests keep vanishing while they are read", folder_.uri());
  }

  // A recent transaction that no manifest names is a commit under way, which may yet try for any
  // version after the one that it read. Were that name free, it would land where nobody looks.
  void KeepContestedVersions() {
    if (expired_.empty()) return;
    uint64_t oldest_read = UINT64_MAX;
    for (const FileInfo& info : folder_.store->ListTree(folder_.Join("_transactions"))) {
      const std::optional<KnownFile> file = KnownFile::Of("_transactions/" + info.name);
      if (!file || needed_.Has(*file) || released_.Has(*file) ||
          IsOlder(info.modified_nanos, kLongestCommit)) {
        continue;
      }
      const auto read = ParseWholeText<uint64_t>(info.name.substr(0, info.name.find('-')));
      oldest_read = std::min(oldest_read, read.value_or(UINT64_MAX));
    }
    const auto contested = expired_.upper_bound(oldest_read);
    if (contested == expired_.end()) return;
    for (auto entry = contested; entry != expired_.end(); entry = expired_.erase(entry)) {
      judged_.erase(folder_.Join(entry->second.path));
    }
    KeepUnjudgedManifests();
  }

  void ChooseFiles() {
    for (const FileInfo& info : listing_) {
      const std::optional<KnownFile> file = KnownFile::Of(info.name);
      if (!file || needed_.Has(*file)) continue;
      const bool unverified = !released_.Has(*file);
      if (!unverified || options_.delete_unverified ||
          IsOlder(info.modified_nanos, kLongestWrite)) {
        unneeded_.push_back({info.name, file->kind, info.size, unverified});
      }
    }
  }

  // Called before `count` deletions.
  void Pace(uint64_t count) {
    stop_.Poll();
    if (options_.progress) options_.progress(deletes_, expired_.size() + unneeded_.size());
    if (deletes_ == 0) first_delete_ = std::chrono::steady_clock::now();
    if (options_.deletes_per_second) {
      const auto due =
          first_delete_ + microseconds(deletes_ * 1'000'000 / *options_.deletes_per_second);
      while (std::chrono::steady_clock::now() < due) {
        std::this_thread::sleep_until(
            std::min(due, std::chrono::steady_clock::now() + std::chrono::milliseconds(20)));
        stop_.Poll();
      }
    }
    deletes_ += count;
  }

  // Oldest first, so that an interruption leaves no new gap in the history.
  void DeleteManifests() {
    if (expired_.empty()) return;
    // Where listings have no order, pylance probes upward from its hint until it meets a gap.
    folder_.store->Delete(folder_.Join("_versions/latest_version_hint.json"));
    // Tags and branches may be made meanwhile. Looking for them takes at most a tenth of the time.
    std::map<uint64_t, std::string> pinned;
    std::chrono::steady_clock::time_point next_look;
    for (auto entry = expired_.begin(); entry != expired_.end();) {
      Pace(1);
      if (const auto start = std::chrono::steady_clock::now(); start >= next_look) {
        pinned = FindPinnedVersions();
        next_look = start + 10 * (std::chrono::steady_clock::now() - start);
      }
      const std::string path = folder_.Join(entry->second.path);
      if (pinned.contains(entry->first)) {
        judged_.erase(path);
        entry = expired_.erase(entry);
        --deletes_;
      } else {
        folder_.store->Delete(path);
        ++entry;
      }
    }
  }

  // A restore, or a new branch, may have taken up some of the unneeded files meanwhile.
  void SpareFilesTakenUp() {
    if (unneeded_.empty()) return;
    KeepUnjudgedManifests();
    std::erase_if(unneeded_, [&](const RemovedFile& file) {
      return needed_.Has(KnownFile::Of(file.path).value());
    });
  }

  void DeleteFiles() {
    if (unneeded_.empty()) return;
    std::vector<uint8_t> failed(unneeded_.size());
    const size_t step = options_.deletes_per_second ? 1 : kFilesAtOnce;
    for (size_t first = 0; first < unneeded_.size(); first += step) {
      const size_t count = std::min(step, unneeded_.size() - first);
      Pace(count);
      ParallelFor(*home_.context, stop_, home_.context->threads(), count, [&](size_t i) {
        try {
          folder_.store->Delete(folder_.Join(unneeded_[first + i].path));
        } catch (const StorageError&) {
          failed[first + i] = 1;
        }
      });
    }
    Pace(0);

    std::set<std::string> emptied;
    std::vector<RemovedFile> removed;
    for (size_t i = 0; i < unneeded_.size(); ++i) {
      if (failed[i] != 0) continue;
      const RemovedFile& file = removed.emplace_back(std::move(unneeded_[i]));
      if (file.kind == FileKind::kIndex || file.kind == FileKind::kBlob) {
        emptied.insert(KnownFile::Of(file.path).value().owner);
      }
    }
    for (const std::string& folder : emptied)
      folder_.store->DeleteEmptyFolder(folder_.Join(folder));
    report_.failed_deletes = unneeded_.size() - removed.size();
    unneeded_ = std::move(removed);
  }

  const Line& line_;
  const Home& home_;
  Location folder_;
  const CleanupOptions& options_;
  const StopToken& stop_;
  std::chrono::system_clock::time_point now_ = std::chrono::system_clock::now();

  std::vector<FileInfo> listing_;
  std::set<std::string> judged_;  // The manifests that one of the next two has taken in.
  FileUses needed_{FileUses::Bases::kCounted};
  FileUses released_{FileUses::Bases::kIgnored};
  std::map<uint64_t, RemovedFile> expired_;  // Manifests, by version.
  std::vector<RemovedFile> unneeded_;

  uint64_t deletes_ = 0;
  std::chrono::steady_clock::time_point first_delete_;
  CleanupReport report_;
};

}  // namespace

CleanupReport CleanUp(const Line& line, const CleanupOptions& options, const StopToken& stop) {
  if (options.older_than && options.older_than->count() < 0) {
    throw InvalidArgumentError("older_than must not be negative");
  }
  if (options.retain_versions == 0U)
    throw InvalidArgumentError("retain_versions must be at least 1");
  if (options.deletes_per_second == 0U) {
    throw InvalidArgumentError("delete_rate_limit must be at least 1");
  }
  return Cleanup(line, options, stop).Run();
}

}  // namespace wimble::table
