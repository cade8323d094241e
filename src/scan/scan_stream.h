// One run of a scan: splits go out to threads, and batches come back in order.
#pragma once

#include <deque>
#include <memory>
#include <thread>

#include "base/task_queue.h"
#include "scan/pieces.h"

namespace wimble {

// What a run did.
struct ScanCounts {
  explicit ScanCounts(size_t term_count) : terms(term_count) {}

  std::atomic<uint64_t> splits{0};
  std::atomic<uint64_t> bytes_read{0};
  std::atomic<uint64_t> rows_decoded{0};  // For the result.
  std::vector<TermCounts> terms;
};

// The consumer admits work, so nothing runs far ahead of it, and workers never wait for memory.
// What is read ahead takes only spare memory, so it cannot starve the consumer. Rows that do not
// fit, in memory or in one array, are tried again alone and then in halves.
class ScanStream final : public BatchReader {
 public:
  enum class Yield : uint8_t {
    kRowsToKeep,
    kRowsToPass,  // In batches small enough to stay in the processor's cache.
    kCounts,      // Batches have only a length.
  };

  // `counts` may be null.
  ScanStream(std::shared_ptr<const ScanPlan> plan, const RunOptions& run, Yield yield,
             ScanCounts* counts = nullptr);
  ~ScanStream() override { Abandon(); }

  const Schema& schema() const override { return plan_->projection().schema(); }
  std::optional<Array> Next() override;

 private:
  // The rows of a piece that pass, within one fragment.
  struct Selected {
    FragmentPlanPtr fragment;
    Selection selection;
  };

  bool is_limited() const { return plan_->context().memory().limit() != Memory::kUnlimited; }
  uint64_t share() const;  // Of the limit, in bytes.

  std::optional<Piece> NextPiece();
  void Admit();

  void CheckStop() const;
  void PollHost();
  void Abandon();

  std::vector<Selected> Select(const Piece& piece, uint64_t enough_rows,
                               std::span<const size_t> projected, ReadSet& reads) const;
  Array Read(const Piece& piece, uint64_t most_rows, Memory& memory) const;
  uint64_t RowsToProject() const;

  Array AwaitOldest();
  void SkipWithinOldest(uint64_t passing_rows);
  std::optional<Array> NextResult();
  // Learns the size of a row from the oldest piece. Returns false if it is too large to hand over.
  bool Measure(const Array& result);
  void Retreat();
  void Advance();
  std::optional<Array> NextBatch();

  std::shared_ptr<const ScanPlan> plan_;
  std::shared_ptr<const StopToken> host_stop_;  // May be null.
  StopToken stop_;  // Passes on the host's, and also stops the tasks when they are not wanted.
  std::atomic<std::thread::id> consumer_;
  Yield yield_;
  ScanCounts* counts_;

  // Where the next piece comes from.
  PieceFinder finder_;
  std::deque<Piece> postponed_;

  // How much may be in flight.
  size_t full_window_;
  size_t max_window_;  // This and the next shrink when memory is short, and then grow again.
  uint64_t max_piece_rows_;
  size_t window_;
  size_t successes_ = 0;
  uint64_t row_size_;  // In bytes, estimated.

  // What the consumer is still owed.
  uint64_t rows_to_skip_ = 0;
  uint64_t rows_to_return_;
  Array result_;
  uint64_t result_returned_ = 0;
  std::exception_ptr error_;

  std::deque<Piece> in_flight_;
  OrderedResults<Array> results_;  // Last, so that its tasks end before the rest is destroyed.
};

}  // namespace wimble
