// Creating scalar indexes, dropping them, and bringing them up to date.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/random.h"
#include "base/stop_token.h"
#include "table/draft.h"
#include "table/format/transaction.h"
#include "table/index/errors.h"

namespace wimble::table {

struct IndexOptions {
  std::string column;               // Or a dotted path.
  std::string kind;                 // BTREE, BITMAP, LABEL_LIST or ZONEMAP, in any case.
  std::optional<std::string> name;  // By default, "COLUMN_idx".
  bool replace = true;              // An index of that name on the same column.
  bool train = true;                // Otherwise it covers nothing until it is optimized.
  std::optional<Uuid> uuid;
  // "zone_size" for the rows of a B-tree's page, and "rows_per_zone" for a zone map.
  std::map<std::string, uint64_t> parameters;
};

TablePtr CreateIndex(const Table& table, const IndexOptions& options, const StopToken& stop);

// Of any kind. Its files stay until cleanup.
TablePtr DropIndex(const Table& table, std::string_view name, const StopToken& stop);

struct OptimizeIndexOptions {
  // By default, all that Wimble can build. Naming any other is an UnsupportedError.
  std::optional<std::vector<std::string>> names;
  // How many of an index's newest segments are built again with the uncovered fragments. By
  // default all; with 0, those get a segment of their own.
  std::optional<uint64_t> segments_to_merge;
  std::optional<uint64_t> max_rows_per_segment;  // A fragment is never divided.
};

// Returns `table` itself if there is nothing to do.
TablePtr OptimizeIndexes(const Table& table, const OptimizeIndexOptions& options,
                         const StopToken& stop);

// Builds anew each segment that holds addresses and covers the whole of some group, and adds it to
// the rewrite, whose fragments must be complete.
void RemapIndexes(Draft& draft, op::Rewrite& rewrite, const StopToken& stop);

}  // namespace wimble::table
