// Makes a table from a stream of rows, adds them to one, or puts them in place of its own.
#pragma once

#include <optional>
#include <string>

#include "table/commit/commit.h"
#include "table/write/fragment_writer.h"

namespace wimble::table {

// Where there is no table yet, each of them makes one.
enum class WriteMode : uint8_t { kCreate, kAppend, kOverwrite };

// `name` is "lance" or "vortex", and `version` is a Lance file's. What is not given is as in
// `usual`.
DataFormat ChooseDataFormat(const std::optional<std::string>& name,
                            const std::optional<std::string>& version, const DataFormat& usual);

struct WriteRequest {
  WriteMode mode = WriteMode::kCreate;
  std::optional<DataFormat> format;  // By default, the table's.
  FragmentOptions fragments;
  // These two are only for a new table.
  StringMap config;
  std::vector<BasePath> bases;
};

// Writes the rows' files, and returns the Append or the Overwrite that would commit them. `rows` is
// read only on this thread, and not at all if its schema does not fit.
Operation StageRows(Draft& draft, BatchReader& rows, const WriteRequest& request,
                    const StopToken& stop);

// StageRows, committed. `table` is what OpenOrPrepare returns, or any later version.
TablePtr WriteRows(const Table& table, BatchReader& rows, const WriteRequest& request,
                   const CommitOptions& commit, const StopToken& stop);

}  // namespace wimble::table
