#include "table/refs/tags.h"

#include <ctime>

#include "table/commit/apply.h"
#include "table/history.h"
#include "table/refs/ref_files.h"

namespace wimble::table {
namespace {

constexpr RefFiles kTags{"tag", "_refs/tags"};

Tag ParseTag(const Json& contents) {
  std::optional<std::string> branch = TextAt(contents, "branch");
  if (branch) CheckRelativePath(*branch);
  return {std::move(branch),
          VersionAt(contents, "version"),
          contents.at("manifestSize"),
          TextAt(contents, "createdAt"),
          TextAt(contents, "updatedAt"),
          contents.value("metadata", StringMap())};
}

std::string NowAsRfc3339() {
  const int64_t now = NowNanos();
  const std::time_t seconds = now / kNanosPerSecond;
  std::tm civil{};
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&seconds, &civil));
  return Format("{}.{:09}Z", text.data(), now % kNanosPerSecond);
}

void PointAt(const Table& target, Json& tag) {
  RequireStillStored(target);
  tag["branch"] = OrNull(target.line().branch);
  tag["version"] = target.version();
  tag["manifestSize"] = target.manifest_size();
  tag["updatedAt"] = NowAsRfc3339();
}

}  // namespace

std::map<std::string, Tag> ListTags(const Home& home, const RefGuard& guard) {
  std::map<std::string, Tag> tags;
  kTags.ReadAll(home, guard,
                [&](const std::string& name, const Json& tag) { tags[name] = ParseTag(tag); });
  return tags;
}

Tag ReadTag(const Home& home, std::string_view name) {
  Tag tag;
  kTags.Read(home, name, [&](const Json& contents) { tag = ParseTag(contents); });
  return tag;
}

void CreateTag(std::string_view name, const Table& target) {
  Json tag;
  PointAt(target, tag);
  tag["createdAt"] = tag["updatedAt"];
  kTags.Write(target.home(), name, std::move(tag), /*replace=*/false);
}

void MoveTag(std::string_view name, const Table& target) {
  kTags.Edit(target.home(), name, [&](Json& tag) { PointAt(target, tag); });
}

void SetTagMetadata(const Home& home, std::string_view name, const StringMap& metadata) {
  kTags.Edit(home, name, [&](Json& tag) { tag["metadata"] = metadata; });
}

void DeleteTag(const Home& home, std::string_view name) {
  try {
    ReadTag(home, name);
  } catch (const CorruptError&) {  // NOLINT(bugprone-empty-catch): deleting it is the repair.
  }
  kTags.Delete(home, name);
}

}  // namespace wimble::table
