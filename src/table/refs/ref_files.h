// The JSON files under the root's _refs/, in which tags and branches are kept. They make no
// version.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>

#include "base/function_ref.h"
#include "table/refs/ref_guard.h"
#include "table/table.h"

namespace wimble::table {

using Json = nlohmann::ordered_json;

// The files of one kind of reference. Each method checks the name that it is given.
struct RefFiles {
  std::string_view noun;
  std::string_view folder;
  bool names_lines = false;  // A name may then have slashes, and may not be "main".

  void CheckName(std::string_view name) const;
  std::string Path(const Home& home, std::string_view name) const;

  // Throws NotFoundError, or CorruptError for JSON that is not what `use` expects.
  void Read(const Home& home, std::string_view name, FunctionRef<void(Json&)> use) const;
  // `guard` may be empty.
  void ReadAll(const Home& home, const RefGuard& guard,
               FunctionRef<void(const std::string& name, const Json&)> use) const;
  // Throws InvalidArgumentError if it exists, and is not to be replaced.
  void Write(const Home& home, std::string_view name, Json contents, bool replace) const;
  // Whatever `edit` leaves alone is kept, known or not.
  void Edit(const Home& home, std::string_view name, FunctionRef<void(Json&)> edit) const;
  // Succeeds if it is already gone.
  void Delete(const Home& home, std::string_view name) const;
};

std::optional<std::string> TextAt(const Json& contents, const char* key);
uint64_t VersionAt(const Json& contents, const char* key);
inline Json OrNull(const std::optional<std::string>& text) { return text ? Json(*text) : Json(); }

}  // namespace wimble::table
