// Other lines of versions, each of which starts as a shallow clone under the root's tree/.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "base/stop_token.h"
#include "table/refs/ref_guard.h"
#include "table/table.h"

namespace wimble::table {

struct Branch {
  std::optional<std::string> parent;
  uint64_t parent_version = 0;
  uint64_t created_seconds = 0;  // Since 1970.
  uint64_t manifest_size = 0;
  StringMap metadata;
  // For each branching from the main line down to this one, the parent's version and a UUID.
  std::vector<std::pair<uint64_t, std::string>> identifier;
};

std::map<std::string, Branch> ListBranches(const Home& home, const RefGuard& guard = {});
// Returns the branch's first version, which has the number of `parent`.
TablePtr CreateBranch(std::string_view name, const Table& parent);
void SetBranchMetadata(const Home& home, std::string_view name, const StringMap& metadata);
// Deletes its files too. Throws InvalidArgumentError if another branch or a tag relies on it.
void DeleteBranch(const HomePtr& home, std::string_view name, const StopToken& stop);

// Checks the name. "main" is the main line.
Line LineOf(HomePtr home, std::optional<std::string> branch);

}  // namespace wimble::table
