// Holds a stream, which can be read only once, so that it can be read again and again.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "base/context.h"
#include "base/stop_token.h"
#include "query/spill_file.h"

namespace wimble {

// The first rows stay in memory, up to a share of the budget, and the rest go to a temporary file.
// Immutable and thread-safe.
class Spool {
 public:
  // Drains `input` on this thread.
  Spool(std::shared_ptr<Context> context, BatchReader& input, const StopToken& stop);

  // That of the input, with plain types.
  const Schema& schema() const { return schema_; }
  uint64_t row_count() const { return row_count_; }

  // Gives the same batches each time: none is empty, and each is a small share of the budget unless
  // it is one row. The reader borrows the spool.
  std::unique_ptr<BatchReader> Read() const;

 private:
  class Reader;

  void Add(const Array& batch, const StopToken& stop);
  void Flush();
  void Hold(Array batch);

  std::shared_ptr<Context> context_;
  Schema schema_;
  uint64_t row_count_ = 0;
  std::vector<Array> held_;
  uint64_t held_bytes_ = 0;
  std::optional<SpillFile> spilled_;
  // Small batches that are waiting to be joined.
  std::vector<Array> pending_;
  uint64_t pending_bytes_ = 0;
};

}  // namespace wimble
