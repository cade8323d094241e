// Checking all the files of a table, and finding the newest version that is sound.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "file/verify.h"
#include "table/table.h"

namespace wimble::table {

// Its rows are offsets in the fragment, and its column has the name that the file gives it.
struct TableProblem : Problem {
  std::string file;  // A URI.
  std::optional<uint64_t> fragment;
  // The newest version that uses the file, and its line.
  std::optional<uint64_t> version;
  std::optional<std::string> branch;
};

struct TableVerdict {
  std::vector<TableProblem> problems;
  // Of the line that was asked about. A version is sound if all that it needs for reading is.
  std::optional<uint64_t> newest_version;
  std::optional<uint64_t> newest_sound_version;
  uint64_t files = 0;
  uint64_t files_without_checksums = 0;
};

// These read each file once, past any cache, and throw only what FindProblem does not keep.

// Checks every version of the line. From the main line, it goes on to the tags and the branches.
// Throws NotFoundError if there is no such table.
TableVerdict VerifyTable(const Line& line, const StopToken& stop);
TableVerdict VerifyVersion(const Table& table, const StopToken& stop);
// Checks whichever lies at the home's root: a table, or a lone file, whose verdict has no versions.
TableVerdict VerifyFileOrTable(const HomePtr& home, const StopToken& stop);

}  // namespace wimble::table
