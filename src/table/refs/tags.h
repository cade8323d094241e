// Names for versions, which keep cleanup off them.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "table/refs/ref_guard.h"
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

std::map<std::string, Tag> ListTags(const Home& home, const RefGuard& guard = {});
// All but CreateTag throw NotFoundError if there is no such tag.
Tag ReadTag(const Home& home, std::string_view name);
void CreateTag(std::string_view name, const Table& target);
void MoveTag(std::string_view name, const Table& target);
void SetTagMetadata(const Home& home, std::string_view name, const StringMap& metadata);
void DeleteTag(const Home& home, std::string_view name);

}  // namespace wimble::table
