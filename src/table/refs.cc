#include "table/refs.h"

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "io/checksums.h"
#include "table/commit/apply.h"
#include "table/commit/clone.h"
#include "table/draft.h"
#include "table/history.h"

namespace wimble::table {
namespace {

using Json = nlohmann::ordered_json;

constexpr int64_t kRefNanosPerSecond = 1'000'000'000;
constexpr std::string_view kEscapedSlash = "%2F";

struct RefKind {
  std::string_view noun;
  std::string_view folder;
};
constexpr RefKind kTags{"tag", "_refs/tags"};
constexpr RefKind kBranches{"branch", "_refs/branches"};

std::string ReplaceAll(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

void CheckRefName(const RefKind& kind, std::string_view name) {
  const bool is_branch = &kind == &kBranches;
  const auto is_allowed = [&](unsigned char letter) {
    return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '.' || letter == '-' ||
           letter == '_' || (is_branch && letter == '/');
  };
  const std::string framed = Format("/{}/", name);
  const auto has = [&](std::string_view part) { return framed.find(part) != std::string::npos; };
  if (!std::ranges::all_of(name, is_allowed) || has("//") || has("..") || has("/.") || has("./") ||
      name.ends_with(".lock") || (is_branch && name == "main")) {
    throw InvalidArgumentError(
        "'{}' is not a valid {} name: use letters, digits, '-', '_' and single inner dots{}", name,
        kind.noun, is_branch ? " and slashes, and not 'main'" : "");
  }
}

std::string RefPath(const Home& home, const RefKind& kind, std::string_view name) {
  CheckRefName(kind, name);
  return home.root.Join(
      Format("{}/{}.json", kind.folder, ReplaceAll(std::string(name), "/", kEscapedSlash)));
}

// Other writers ignore this key, and drop it when they rewrite the file.
constexpr const char* kRefChecksumKey = "wimbleChecksum";

std::string RefChecksum(Json contents) {
  contents.erase(kRefChecksumKey);
  return Format("{:016x}", Hash(AsBytes(contents.dump())));
}

// Calls `use` with the file's contents. JSON that is not what `use` expects is a CorruptError.
template <class Use>
auto WithRef(const Home& home, const RefKind& kind, std::string_view name, const Use& use) {
  constexpr int kMaxDepth = 16;
  const std::string path = RefPath(home, kind, name);
  Buffer bytes;
  try {
    bytes = ReadWhole(*home.root.store->Open(path), home.context->memory());
  } catch (const NotFoundError&) {
    throw NotFoundError("{}: {} '{}' does not exist", home.root.uri(), kind.noun, name);
  }
  try {
    Json contents = Json::parse(AsText(bytes.bytes()), [&](int depth, auto /*event*/, Json&) {
      if (depth > kMaxDepth) throw CorruptError("{}: it nests too deep", path);
      return true;
    });
    const auto sum = contents.find(kRefChecksumKey);
    if (home.verify && sum != contents.end() && *sum != RefChecksum(contents)) {
      throw CorruptError("{}: it does not match its checksum", path);
    }
    return use(contents);
  } catch (const Json::exception& error) {
    throw CorruptError("{}: not a {}: {}", path, kind.noun, error.what());
  }
}

void WriteRef(const Home& home, const RefKind& kind, std::string_view name, Json contents,
              bool replace) {
  std::string text;
  try {
    contents[kRefChecksumKey] = RefChecksum(contents);
    text = contents.dump(2);
  } catch (const Json::exception&) {
    throw InvalidArgumentError("the name and metadata of a {} must be UTF-8", kind.noun);
  }
  const auto output =
      home.root.store->Create(RefPath(home, kind, name),
                              {.durable = home.durable, .replace = replace, .make_folders = true});
  output->Append(AsBytes(text));
  try {
    output->Commit();
  } catch (const ConflictError&) {
    throw InvalidArgumentError("{} '{}' already exists", kind.noun, name);
  }
}

template <class Ref>
std::map<std::string, Ref> ListRefs(const Home& home, const RefKind& kind,
                                    Ref (*parse)(const Json&)) {
  constexpr std::string_view kSuffix = ".json";
  std::map<std::string, Ref> refs;
  for (const std::string& file : home.root.store->List(home.root.Join(kind.folder))) {
    if (!file.ends_with(kSuffix) || file.starts_with('.')) continue;
    const std::string name =
        ReplaceAll(file.substr(0, file.size() - kSuffix.size()), kEscapedSlash, "/");
    try {
      refs.emplace(name, WithRef(home, kind, name, parse));
    } catch (const NotFoundError&) {  // NOLINT(bugprone-empty-catch): it has just been deleted.
    }
  }
  return refs;
}

std::optional<std::string> TextAt(const Json& contents, const char* key) {
  const auto found = contents.find(key);
  if (found == contents.end() || found->is_null()) return std::nullopt;
  return found->get<std::string>();
}

uint64_t VersionAt(const Json& contents, const char* key) {
  if (!contents.at(key).is_number_unsigned()) throw CorruptError("'{}' is not a version", key);
  return contents.at(key);
}

Json OrNull(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

Tag ParseTag(const Json& contents) {
  return {TextAt(contents, "branch"),    VersionAt(contents, "version"),
          contents.at("manifestSize"),   TextAt(contents, "createdAt"),
          TextAt(contents, "updatedAt"), contents.value("metadata", StringMap())};
}

Branch ParseBranch(const Json& contents) {
  Branch branch{TextAt(contents, "parentBranch"), VersionAt(contents, "parentVersion"),
                contents.at("createAt"), contents.at("manifestSize"),
                contents.value("metadata", StringMap())};
  if (contents.contains("identifier")) {
    contents.at("identifier").at("version_mapping").get_to(branch.identifier);
  }
  return branch;
}

std::string NowAsRfc3339() {
  const int64_t now = NowNanos();
  const std::time_t seconds = now / kRefNanosPerSecond;
  std::tm civil{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &civil));
  return Format("{}.{:09}Z", text.data(), now % kRefNanosPerSecond);
}

void PointAt(const Table& target, Json& tag) {
  if (IsStillStored(target) != true) {
    throw NotFoundError("{}: version {} is gone", target.folder().uri(), target.version());
  }
  tag["branch"] = OrNull(target.line().branch);
  tag["version"] = target.version();
  tag["manifestSize"] = target.manifest_size();
  tag["updatedAt"] = NowAsRfc3339();
}

void SetRefMetadata(const Home& home, const RefKind& kind, std::string_view name,
                    const StringMap& metadata) {
  WithRef(home, kind, name, [&](Json& contents) {
    contents["metadata"] = metadata;
    WriteRef(home, kind, name, contents, true);
  });
}

// Manifests go first, and the oldest of them first, so that no version is left without its files.
void DeleteBranchFiles(const Line& line, const std::map<std::string, Branch>& branches,
                       const StopToken& stop) {
  const Location folder = line.folder();
  for (const VersionName& version : ListVersions(line)) {
    stop.Poll();
    folder.store->Delete(folder.Join(version.ToPath()));
  }
  static constexpr std::array kParts{"_versions", "_transactions", "_deletions", "_indices", "data"};
  for (const char* part : kParts) {
    for (const FileInfo& file : folder.store->ListTree(folder.Join(part))) {
      stop.Poll();
      // A branch named "a/data" has its folder within that of "a".
      const std::string path = Format("{}/{}/{}", *line.branch, part, file.name);
      const bool is_anothers = std::ranges::any_of(branches, [&](const auto& other) {
        return other.first.size() > line.branch->size() && std::ranges::any_of(kParts, [&](const char* theirs) {
                 return path.starts_with(Format("{}/{}/", other.first, theirs));
               });
      });
      if (!is_anothers) folder.store->Delete(line.home->root.Join("tree/" + path));
    }
  }
  folder.store->DeleteEmptyFolder(folder.path);
}

}  // namespace

std::map<std::string, Tag> ListTags(const Home& home) { return ListRefs(home, kTags, ParseTag); }

Tag ReadTag(const Home& home, std::string_view name) {
  return WithRef(home, kTags, name, ParseTag);
}

void CreateTag(std::string_view name, const Table& target) {
  Json tag;
  PointAt(target, tag);
  tag["createdAt"] = tag["updatedAt"];
  WriteRef(target.home(), kTags, name, std::move(tag), false);
}

void MoveTag(std::string_view name, const Table& target) {
  WithRef(target.home(), kTags, name, [&](Json& tag) {
    PointAt(target, tag);
    WriteRef(target.home(), kTags, name, tag, true);
  });
}

void SetTagMetadata(const Home& home, std::string_view name, const StringMap& metadata) {
  SetRefMetadata(home, kTags, name, metadata);
}

void DeleteTag(const Home& home, std::string_view name) {
  try {
    ReadTag(home, name);
  } catch (const CorruptError&) {  // NOLINT(bugprone-empty-catch): deleting it is the repair.
  }
  home.root.store->Delete(RefPath(home, kTags, name));
}

std::map<std::string, Branch> ListBranches(const Home& home) {
  return ListRefs(home, kBranches, ParseBranch);
}

TablePtr CreateBranch(std::string_view name, const Table& parent) {
  const Home& home = parent.home();
  CheckRefName(kBranches, name);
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
  WriteRef(home, kBranches, name,
           {{"parentBranch", OrNull(parent.line().branch)},
            {"identifier", {{"version_mapping", identifier}}},
            {"parentVersion", parent.version()},
            {"createAt", NowNanos() / kRefNanosPerSecond},
            {"manifestSize", parent.manifest_size()}},
           false);
  try {
    return CloneShallow(parent, {parent.line().home, std::string(name)});
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kCommitUnknown) {
      DeleteIfPossible({home.root.store}, RefPath(home, kBranches, name));
    }
    throw;
  }
}

void SetBranchMetadata(const Home& home, std::string_view name, const StringMap& metadata) {
  SetRefMetadata(home, kBranches, name, metadata);
}

void DeleteBranch(const HomePtr& home, std::string_view name, const StopToken& stop) {
  const std::string path = RefPath(*home, kBranches, name);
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
  home->root.store->Delete(path);
}

Line LineOf(HomePtr home, std::optional<std::string> branch) {
  if (branch == "main") branch.reset();
  if (branch) CheckRefName(kBranches, *branch);
  return {std::move(home), std::move(branch)};
}

}  // namespace wimble::table
