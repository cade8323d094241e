// Tags and branches: JSON files under the root's _refs/, which make no version of the main line.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/stop_token.h"
#include "table/table.h"

namespace wimble::table {

struct Tag {
  std::optional<std::string> branch;
  uint64_t version = 0;
  uint64_t manifest_size = 0;
  std::optional<std::string> created_at;  // This and the next are as RFC 3339 writes them.
  std::optional<std::string> updated_at;
  StringMap metadata;
};

std::map<std::string, Tag> ListTags(const Home& home);
// All but CreateTag throw NotFoundError if there is no such tag.
Tag ReadTag(const Home& home, std::string_view name);
void CreateTag(std::string_view name, const Table& target);
void MoveTag(std::string_view name, const Table& target);
void SetTagMetadata(const Home& home, std::string_view name, const StringMap& metadata);
void DeleteTag(const Home& home, std::string_view name);

// A branch reaches the files that it inherits through a base path.
struct Branch {
  std::optional<std::string> parent;
  uint64_t parent_version = 0;
  uint64_t created_seconds = 0;  // Since 1970.
  uint64_t manifest_size = 0;
  StringMap metadata;
  // For each branching from the main line down to this one, the parent's version and a UUID.
  std::vector<std::pair<uint64_t, std::string>> identifier;
};

std::map<std::string, Branch> ListBranches(const Home& home);
// Returns the branch's first version, which has the number of `parent`.
TablePtr CreateBranch(std::string_view name, const Table& parent);
void SetBranchMetadata(const Home& home, std::string_view name, const StringMap& metadata);
// Deletes its files too. Throws InvalidArgumentError if another branch or a tag relies on it.
void DeleteBranch(const HomePtr& home, std::string_view name, const StopToken& stop);

// Checks the name. "main" is the main line.
Line LineOf(HomePtr home, std::optional<std::string> branch);

}  // namespace wimble::table
