// Renames, casts and drops a table's columns, or the fields within them.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "table/commit/commit.h"

namespace wimble::table {

struct Alteration {
  std::string path;  // As the table was before any of the alterations.
  std::optional<std::string> name;
  std::optional<bool> nullable;  // False is checked against the rows.
  // Of the same kind, such as another integer. The field gets a new ID, and its column new files.
  std::optional<Field> type;
};

TablePtr AlterColumns(const Table& table, std::span<const Alteration> alterations,
                      const StopToken& stop);
// A struct that loses all its fields goes too. No data is rewritten.
TablePtr DropColumns(const Table& table, std::span<const std::string> paths, const StopToken& stop);

}  // namespace wimble::table
