// Checking all of a file, and telling which parts of it are damaged.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/function_ref.h"
#include "file/file.h"

namespace wimble {

struct Problem {
  ErrorCode code = ErrorCode::kCorrupt;
  std::string message;  // Does not repeat the file's name.
  std::optional<std::string> column;
  // Holds the rows of the column that cannot be read, and may hold some between them that can.
  std::optional<RowRange> rows;
};

struct FileVerdict {
  std::vector<Problem> problems;
  std::optional<uint64_t> row_count;  // Unless the file cannot be opened.
  // Otherwise, damage that leaves the file well formed goes unseen.
  bool has_checksums = false;
};

// Decodes every value and statistic, and checks every checksum.
FileVerdict VerifyFile(Context& context, const std::shared_ptr<InputFile>& input,
                       const StopToken& stop);

// The error that `check` throws, if it speaks of stored bytes. One that does not, such as a failure
// of the store, is no verdict and is thrown on. `file_name` is dropped from the message's start.
std::optional<Problem> FindProblem(std::string_view file_name, FunctionRef<void()> check);

}  // namespace wimble
