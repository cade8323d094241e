#include "scan/scan_stream.h"

#include <algorithm>
#include <limits>

#include "array/weight.h"

namespace wimble {
namespace {

constexpr uint64_t kNoLimit = std::numeric_limits<uint64_t>::max();
// Selections number a piece's rows in 32 bits.
constexpr uint64_t kMaxPieceRows = uint64_t{1} << 30;
// A split of very wide rows is cut to about this size, though not below kMinPieceRows.
constexpr uint64_t kLargePieceSize = uint64_t{64} << 20;
constexpr uint64_t kMinPieceRows = 1024;
// Under a memory limit, the pieces in flight are cut to take this part of it together, as if there
// were at least kPiecesPerShare of them. The consumer may be a sort or a writer, and needs the
// rest.
constexpr uint64_t kLimitPerShare = 4;
constexpr uint64_t kPiecesPerShare = 4;
// Smaller batches than these cost more to hand over than the cache saves.
constexpr uint64_t kCachedPieceSize = uint64_t{4} << 20;
constexpr uint64_t kMinCachedPieceRows = 8192;
// From afar, many pieces wait for their bytes at once. A stream's add up to about this size.
constexpr uint64_t kRemoteWindow = 128;
constexpr uint64_t kRemoteReadAhead = uint64_t{256} << 20;

// Enough pieces in flight that no worker idles while the consumer runs one. Those of a plain stream
// are fewer, to stay in the cache.
size_t WindowFor(const ScanPlan& plan, const RunOptions& run, ScanStream::Yield yield) {
  const size_t threads = plan.ThreadsOf(run);
  const bool is_plain_stream = yield == ScanStream::Yield::kRowsToPass && plan.filter() == nullptr;
  const size_t nearby = threads == 1 ? 1 : threads * (is_plain_stream ? 2 : 4);
  if (!plan.traits().remote || plan.traits().caller_thread_only) return nearby;
  const uint64_t affordable = plan.context().memory().limit() / kLargePieceSize;
  return std::max(nearby, std::min(kRemoteWindow, affordable));
}

// Where every row passes, the offset and the limit only narrow the range.
RowRange RangeToScan(const ScanPlan& plan, const RunOptions& run) {
  RowRange range = plan.RangeOf(run);
  if (plan.is_selective()) return range;
  range.begin += std::min(range.size(), plan.options().offset);
  range.end = range.begin + std::min(range.size(), plan.options().limit.value_or(kNoLimit));
  return range;
}

// Until a batch has been seen.
uint64_t GuessRowSize(const Type& type) {
  constexpr uint64_t kTextGuess = 16;
  constexpr uint64_t kListGuess = 4;
  uint64_t children = 0;
  for (const Field& child : type.children) children += GuessRowSize(*child.type);
  if (type.shape() == Shape::kList) children *= kListGuess;
  if (type.shape() == Shape::kFixedList) children *= type.size;
  return std::min(kLargePieceSize, type.width() + (type.is_text() ? kTextGuess : 0) + children);
}

}  // namespace

ScanStream::ScanStream(std::shared_ptr<const ScanPlan> plan, const RunOptions& run, Yield yield,
                       ScanCounts* counts)
    : plan_(std::move(plan)),
      host_stop_(run.stop),
      stop_([this] { PollHost(); }),
      yield_(yield),
      counts_(counts),
      finder_(*plan_, RangeToScan(*plan_, run), stop_, plan_->ThreadsOf(run)),
      full_window_(WindowFor(*plan_, run, yield)),
      max_window_(full_window_),
      max_piece_rows_(kMaxPieceRows),
      window_(full_window_),
      row_size_(yield != Yield::kCounts ? GuessRowSize(*schema().type) + 1 : 1),
      rows_to_return_(plan_->options().limit.value_or(kNoLimit)),
      results_(plan_->context(), stop_, plan_->ThreadsOf(run)) {
  if (is_limited() && yield != Yield::kCounts && WeightVaries(*schema().type)) {
    window_ = 1;  // The size of a row is only a guess so far.
  }
  if (plan_->is_selective()) {
    rows_to_skip_ = plan_->options().offset;
    if (plan_->options().limit) window_ = 1;  // The first split may be enough.
  }
}

uint64_t ScanStream::share() const { return plan_->context().memory().limit() / kLimitPerShare; }

std::optional<Piece> ScanStream::NextPiece() {
  if (postponed_.empty()) {
    try {
      std::optional<Piece> found = finder_.Next(window_);
      if (!found) return std::nullopt;
      postponed_.push_back(*std::move(found));
    } catch (const LimitError&) {
      if (error_ || in_flight_.empty()) throw;
      return std::nullopt;  // There may be room to open the fragment once those have left.
    }
  }
  const uint64_t affordable_size = share() / std::max<uint64_t>(max_window_, kPiecesPerShare);
  uint64_t most_rows = std::min({max_piece_rows_, affordable_size / row_size_ + 1,
                                 std::max(kMinPieceRows, kLargePieceSize / row_size_)});
  if (yield_ == Yield::kRowsToPass && plan_->filter() == nullptr && !plan_->traits().remote) {
    most_rows = std::min(most_rows, std::max(kMinCachedPieceRows, kCachedPieceSize / row_size_));
  }
  Piece piece = postponed_.front();
  piece.rows.end =
      piece.rows.begin + CeilDiv(piece.rows.size(), CeilDiv(piece.rows.size(), most_rows));
  postponed_.front().rows.begin = piece.rows.end;
  if (postponed_.front().rows.empty()) postponed_.pop_front();
  return piece;
}

void ScanStream::Admit() {
  const auto is_far_ahead = [&] {
    if (yield_ != Yield::kRowsToPass || !plan_->traits().remote) return false;
    uint64_t rows = 0;
    for (const Piece& piece : in_flight_) rows += piece.rows.size();
    return rows > kRemoteReadAhead / row_size_;
  };
  while (in_flight_.size() < window_ && !is_far_ahead()) {
    std::optional<Piece> piece = NextPiece();
    if (!piece) break;
    in_flight_.push_back(*std::move(piece));
  }
  if (in_flight_.size() == 1) return;  // It is not worth waking a worker for.
  while (results_.size() < in_flight_.size()) {
    results_.Push([this, piece = in_flight_[results_.size()], most_rows = RowsToProject()] {
      return Read(piece, most_rows, plan_->context().spare_memory());
    });
  }
}

void ScanStream::CheckStop() const {
  if (std::this_thread::get_id() == consumer_) return stop_.Poll();
  stop_.ThrowIfStopped();
  if (host_stop_) host_stop_->ThrowIfStopped();
}

// What the host throws ends the stream, even if it was thrown inside some later piece's task.
void ScanStream::PollHost() {
  try {
    if (host_stop_) host_stop_->Poll();
  } catch (...) {
    if (!error_) error_ = std::current_exception();
    stop_.RequestStop();
    throw;
  }
}

void ScanStream::Abandon() {
  stop_.RequestStop();
  results_.Clear();
  finder_.Clear();
}

// Every fragment that it opens stays in the result, since `reads` may hold bytes of its files.
std::vector<ScanStream::Selected> ScanStream::Select(const Piece& piece, uint64_t enough_rows,
                                                     std::span<const size_t> projected,
                                                     ReadSet& reads) const {
  std::vector<Selected> parts;
  const auto check_stop = [this] { CheckStop(); };
  const auto add = [&](FragmentPlanPtr fragment) {
    Selection selection = fragment->opened.starting_rows.Select(
        plan_->RowsWithin(fragment->index, piece.rows), reads.memory());
    if (const Filter* filter = plan_->filter()) {
      filter->Apply(
          {fragment->inputs, fragment->verdicts, reads, check_stop,
           counts_ != nullptr ? std::span(counts_->terms) : std::span<TermCounts>(), projected},
          selection);
      reads.set_holding(false);
    }
    enough_rows -= std::min(enough_rows, selection.count());
    parts.push_back({std::move(fragment), std::move(selection)});
  };
  if (piece.fragment) {
    add(piece.fragment);
    return parts;
  }
  for (auto index = plan_->NextFragment(plan_->FragmentAt(piece.rows.begin), piece.rows);
       index && enough_rows != 0; index = plan_->NextFragment(*index + 1, piece.rows)) {
    CheckStop();
    add(plan_->fragment(*index));
  }
  return parts;
}

// With no rows to project, the result has only a length: that of all the rows that pass.
Array ScanStream::Read(const Piece& piece, uint64_t most_rows, Memory& memory) const {
  ReadSet reads(memory, Reuse::kSoon);
  // In a small fragment, a request for two columns would bring all those between them. Under a
  // limit, most rows may never be projected.
  const bool projects_early = piece.fragment && most_rows != 0 && !plan_->options().limit;
  std::vector<Selected> selected =
      Select(piece, most_rows == 0 ? kNoLimit : most_rows,
             projects_early ? plan_->projection().inputs() : std::span<const size_t>(), reads);
  Array batch;
  std::vector<FragmentRows> parts;
  for (auto& [fragment, selection] : selected) {
    batch.length += selection.count();
    const uint64_t count = std::min(selection.count(), most_rows);
    if (count != 0) parts.push_back({fragment.get(), selection.rows().Slice(0, count)});
    most_rows -= count;
  }
  if (!parts.empty()) batch = plan_->ReadBatch(parts, reads, [this] { CheckStop(); });
  if (counts_ != nullptr) {
    ++counts_->splits;
    counts_->bytes_read += reads.bytes_read();
    counts_->rows_decoded += batch.children.empty() ? 0 : batch.length;
  }
  return batch;
}

// Pieces are only counted until the offset has been passed.
uint64_t ScanStream::RowsToProject() const {
  return yield_ == Yield::kCounts || rows_to_skip_ != 0 ? 0 : rows_to_return_;
}

Array ScanStream::AwaitOldest() {
  stop_.Poll();
  return results_.empty() ? Read(in_flight_[0], RowsToProject(), plan_->context().memory())
                          : results_.Pop();
}

// Moves the oldest piece's start up to the first row that is wanted, if it holds that row.
void ScanStream::SkipWithinOldest(uint64_t passing_rows) {
  if (passing_rows > rows_to_skip_) {
    ReadSet reads(plan_->context().memory(), Reuse::kSoon);
    std::vector<Selected> parts = Select(in_flight_[0], rows_to_skip_ + 1, {}, reads);
    uint64_t position = rows_to_skip_;
    for (size_t i = 0; i + 1 < parts.size(); ++i) position -= parts[i].selection.count();
    in_flight_[0].rows.begin =
        parts.back().fragment->start + parts.back().selection.rows()[position];
  } else {
    in_flight_.pop_front();
  }
  rows_to_skip_ -= std::min(rows_to_skip_, passing_rows);
  if (rows_to_skip_ == 0) results_.Clear();  // Those were counts.
}

std::optional<Array> ScanStream::NextResult() {
  for (Admit(); !in_flight_.empty(); Admit()) {
    const bool is_ahead = !results_.empty();
    try {
      Array result = AwaitOldest();
      Advance();
      if (rows_to_skip_ != 0) {
        SkipWithinOldest(result.length);
        continue;
      }
      if (!Measure(result)) {
        Retreat();
        continue;
      }
      in_flight_.pop_front();
      return result;
    } catch (const LimitError&) {
      if (error_ || (!is_ahead && in_flight_[0].rows.size() == 1)) throw;
      Retreat();
    }
  }
  return std::nullopt;
}

bool ScanStream::Measure(const Array& result) {
  if (result.children.empty() || result.length == 0) return true;
  const uint64_t size = is_limited() ? WeightOf(result) : result.size_bytes();
  const bool is_too_large = result.length > 1 && size > share();
  if (is_too_large || result.length > in_flight_[0].rows.size() / 2) {
    row_size_ = size / result.length + 1;
  }
  return !is_too_large;
}

void ScanStream::Retreat() {
  results_.Clear();
  finder_.Clear();
  if (in_flight_.size() == 1) max_piece_rows_ = CeilDiv(in_flight_[0].rows.size(), 2);
  max_window_ = std::max<size_t>(1, in_flight_.size() / 2);
  window_ = 1;
  successes_ = 0;
  postponed_.insert(postponed_.begin(), in_flight_.begin(), in_flight_.end());
  in_flight_.clear();
}

void ScanStream::Advance() {
  constexpr size_t kSuccessesToGrow = 4;
  if (++successes_ % kSuccessesToGrow == 0) {
    max_piece_rows_ = std::min(2 * max_piece_rows_, kMaxPieceRows);
    max_window_ = std::min(max_window_ + 1, full_window_);
  }
  window_ = std::min(window_ + 1, max_window_);
}

std::optional<Array> ScanStream::NextBatch() {
  while (result_returned_ == result_.length) {
    std::optional<Array> result = NextResult();
    if (!result) return std::nullopt;
    result_ = *std::move(result);
    result_returned_ = 0;
  }
  const bool has_rows = yield_ != Yield::kCounts;
  const uint64_t batch_size = has_rows ? plan_->options().batch_size.value_or(kNoLimit) : kNoLimit;
  const uint64_t count = std::min({result_.length - result_returned_, rows_to_return_, batch_size});
  Array batch = has_rows ? Slice(result_, result_returned_, count, plan_->context().memory())
                         : Array{.length = count};
  result_returned_ += count;
  rows_to_return_ -= count;
  if (rows_to_return_ == 0) Abandon();
  if (rows_to_return_ == 0 || result_returned_ == result_.length) {
    result_ = {};
    result_returned_ = 0;
  }
  return batch;
}

std::optional<Array> ScanStream::Next() {
  if (error_) std::rethrow_exception(error_);
  if (rows_to_return_ == 0) return std::nullopt;
  consumer_ = std::this_thread::get_id();
  try {
    stop_.Poll();
    std::optional<Array> batch = NextBatch();
    if (!error_) return batch;
  } catch (...) {
    if (!error_) error_ = std::current_exception();
  }
  Abandon();
  std::rethrow_exception(error_);
}

}  // namespace wimble
