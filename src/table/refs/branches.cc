#include "table/refs/branches.h"

#include <algorithm>

#include "table/commit/apply.h"
#include "table/commit/clone.h"
#include "table/draft.h"
#include "table/history.h"
#include "table/refs/ref_files.h"
#include "table/refs/tags.h"

namespace wimble::table {
namespace {

constexpr RefFiles kBranches{"branch", "_refs/branches", /*names_lines=*/true};

Branch ParseBranch(const Json& contents) {
  Branch branch{TextAt(contents, "parentBranch"), VersionAt(contents, "parentVersion"),
                contents.at("createAt"), contents.at("manifestSize"),
                contents.value("metadata", StringMap())};
  if (contents.contains("identifier")) {
    contents.at("identifier").at("version_mapping").get_to(branch.identifier);
  }
  return branch;
}

// Manifests go first, and the oldest of them first, so that no version is left without its files.
void DeleteBranchFiles(const Line& line, const std::map<std::string, Branch>& branches,
                       const StopToken& stop) {
  const Location folder = line.folder();
  for (const VersionName& version : ListVersions(line)) {
    stop.Poll();
    folder.store->Delete(folder.Join(version.ToPath()));
  }
  static constexpr std::array kParts{"_versions", "_transactions", "_deletions", "_indices",
                                     "data"};
  for (const char* part : kParts) {
    for (const FileInfo& file : folder.store->ListTree(folder.Join(part))) {
      stop.Poll();
      // A branch named "a/data" has its folder within that of "a".
      const std::string path = Format("{}/{}/{}", *line.branch, part, file.name);
      const bool is_anothers = std::ranges::any_of(branches, [&](const auto& other) {
        return other.first.size() > line.branch->size() &&
               std::ranges::any_of(kParts, [&](const char* theirs) {
                 return path.starts_with(Format("{}/{}/", other.first, theirs));
               });
      });
      if (!is_anothers) folder.store->Delete(line.home->root.Join("tree/" + path));
    }
    if (part == kParts.front()) line.home->SyncDeletions(folder.Join(part));
  }
  folder.store->DeleteEmptyFolder(folder.path);
}

}  // namespace

std::map<std::string, Branch> ListBranches(const Home& home, const RefGuard& guard) {
  std::map<std::string, Branch> branches;
  kBranches.ReadAll(home, guard, [&](const std::string& name, const Json& branch) {
    branches[name] = ParseBranch(branch);
  });
  return branches;
}

TablePtr CreateBranch(std::string_view name, const Table& parent) {
  const Home& home = parent.home();
  kBranches.CheckName(name);
  const std::map<std::string, Branch> branches = ListBranches(home);
  if (branches.contains(std::string(name))) {
    throw InvalidArgumentError("branch '{}' already exists", name);
  }
  decltype(Branch::identifier) identifier;
  if (const auto found = branches.find(parent.line().branch.value_or(""));
      found != branches.end()) {
    identifier = found->second.identifier;
  }
  identifier.emplace_back(parent.version(), Uuid::Random().ToHex());

  // No version of the branch is ever without the file that keeps cleanup off its parent's files.
  kBranches.Write(home, name,
                  {{"parentBranch", OrNull(parent.line().branch)},
                   {"identifier", {{"version_mapping", identifier}}},
                   {"parentVersion", parent.version()},
                   {"createAt", NowNanos() / kNanosPerSecond},
                   {"manifestSize", parent.manifest_size()}},
                  false);
  try {
    return CloneShallow(parent, {parent.line().home, std::string(name)});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) {
      DeleteIfPossible({home.root.store}, kBranches.Path(home, name));
    }
    throw;
  }
}

void SetBranchMetadata(const Home& home, std::string_view name, const StringMap& metadata) {
  kBranches.Edit(home, name, [&](Json& branch) { branch["metadata"] = metadata; });
}

void DeleteBranch(const HomePtr& home, std::string_view name, const StopToken& stop) {
  kBranches.CheckName(name);
  const Line line{home, std::string(name)};
  const std::map<std::string, Branch> branches = ListBranches(*home);
  if (!branches.contains(*line.branch) && !FindLatest(line)) {
    throw NotFoundError("{}: branch '{}' does not exist", home->root.uri(), name);
  }
  for (const auto& [other, branch] : branches) {
    if (branch.parent != name) continue;
    throw InvalidArgumentError("branch '{}' cannot be deleted: branch '{}' uses it", name, other);
  }
  for (const auto& [other, tag] : ListTags(*home)) {
    if (tag.branch != name) continue;
    throw InvalidArgumentError("branch '{}' cannot be deleted: tag '{}' is on it", name, other);
  }
  DeleteBranchFiles(line, branches, stop);
  kBranches.Delete(*home, name);
}

Line LineOf(HomePtr home, std::optional<std::string> branch) {
  if (branch == "main") branch.reset();
  if (branch) kBranches.CheckName(*branch);
  return {std::move(home), std::move(branch)};
}

}  // namespace wimble::table
