// Scans and takes, for any format.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/context.h"
#include "base/stop_token.h"
#include "expr/expression.h"
#include "scan/column.h"

namespace wimble {

class FragmentSet;

struct OutputColumn {
  std::string name;
  // If null, the column with that name, or else the struct field at that dotted path.
  ExpressionPtr expression;
};

struct ScanOptions {
  std::optional<std::vector<OutputColumn>> columns;  // By default, all.
  ExpressionPtr filter;
  std::optional<RowRange> row_range;  // Applies before the filter, and must lie within the source.
  uint64_t offset = 0;                // Applies after it, and then the limit does.
  std::optional<uint64_t> limit;
  std::optional<uint64_t> batch_size;  // The most rows in a batch.

  // Other layouts for the result (see Convert). Its fields are matched to the output columns by
  // name, and may be more than those, or fewer.
  std::optional<Schema> schema;

  // None of these changes the result.
  std::optional<uint64_t> split_rows;  // Splits by row count instead of by layout.
  bool use_zones = true;
  bool use_shortcuts = true;  // Lets formats test values without decoding them.
};

struct RunOptions {
  std::optional<RowRange> row_range;  // Narrows the scanner's own.
  std::shared_ptr<const StopToken> stop;
  bool on_caller_only = false;  // For an engine that runs splits on threads of its own.
};

// A prepared scan. It is immutable: it can run again over any range, on several threads at once.
// Streams keep what they need alive, and start work on their first call.
class Scanner {
 public:
  // Throws InvalidArgumentError if the options do not fit the source.
  Scanner(std::shared_ptr<Context> context, std::shared_ptr<const Source> source,
          ScanOptions options);
  Scanner(std::shared_ptr<Context> context, std::unique_ptr<FragmentSet> fragments,
          ScanOptions options);

  const Schema& schema() const;

  // Rows in order, reading a little ahead. Destroying the stream cancels its work.
  std::unique_ptr<BatchReader> Read(const RunOptions& run = {}) const;
  // The same rows at once, as batches that have left the budget.
  std::vector<Array> ReadAll(const RunOptions& run = {}) const;
  uint64_t Count(const RunOptions& run = {}) const;

  // Rows by position, in the order given, with repeats. The scanner must have no filter, range,
  // offset or limit. There is more than one batch only if the rows do not fit one.
  std::vector<Array> Take(std::span<const uint64_t> positions, const RunOptions& run = {}) const;

  // Rows of one fragment, whatever the filter says: one batch, read on this thread.
  Array ReadRows(size_t fragment, const Rows& rows) const;

  // Ranges that partition the scanner's rows, each of which one thread scans alone.
  std::vector<RowRange> Splits(const RunOptions& run = {}) const;

  // What the scan would do, as indented text; and the same after running it, with what it did.
  std::string Explain(const RunOptions& run = {}) const;
  std::string Analyze(const RunOptions& run = {}) const;

 private:
  std::shared_ptr<const class ScanPlan> plan_;
};

}  // namespace wimble
