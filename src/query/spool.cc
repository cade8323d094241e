#include "query/spool.h"

#include "array/builder.h"
#include "array/convert.h"
#include "array/weight.h"

namespace wimble {
namespace {

constexpr uint64_t kMostHeldBytes = uint64_t{1} << 30;
constexpr uint64_t kLargestBatchBytes = uint64_t{16} << 20;
constexpr uint64_t kLargestBatchRows = uint64_t{1} << 20;
constexpr uint64_t kSmallBatchBytes = uint64_t{64} << 10;

}  // namespace

class Spool::Reader final : public BatchReader {
 public:
  explicit Reader(const Spool& spool) : spool_(spool) {}

  const Schema& schema() const override { return spool_.schema_; }

  std::optional<Array> Next() override {
    if (next_ < spool_.held_.size()) return spool_.held_[next_++];
    const size_t index = next_ - spool_.held_.size();
    if (!spool_.spilled_ || index == spool_.spilled_->batch_count()) return std::nullopt;
    Array batch = spool_.spilled_->Read(index);
    ++next_;
    return batch;
  }

 private:
  const Spool& spool_;
  size_t next_ = 0;
};

Spool::Spool(std::shared_ptr<Context> context, BatchReader& input, const StopToken& stop)
    : context_(std::move(context)), schema_(input.schema()) {
  schema_.type = PlainType(schema_.type);
  while (const std::optional<Array> batch = input.Next()) Add(*batch, stop);
  Flush();
  if (spilled_) spilled_->Seal();
}

std::unique_ptr<BatchReader> Spool::Read() const { return std::make_unique<Reader>(*this); }

void Spool::Add(const Array& batch, const StopToken& stop) {
  stop.Poll();
  if (batch.length == 0) return;
  Memory& memory = context_->memory();
  const uint64_t most_bytes = std::min(memory.limit() / 64, kLargestBatchBytes);
  const uint64_t weight = WeightOf(batch);
  if (batch.length > kLargestBatchRows || (batch.length > 1 && weight > most_bytes)) {
    const uint64_t step = std::clamp<uint64_t>(batch.length / (weight / (most_bytes + 1) + 1), 1,
                                               std::min(batch.length - 1, kLargestBatchRows));
    for (uint64_t row = 0; row < batch.length; row += step) {
      Add(Slice(batch, row, std::min(step, batch.length - row), memory), stop);
    }
    return;
  }
  const uint64_t small_bytes = std::min(kSmallBatchBytes, most_bytes / 2);
  if (weight >= small_bytes) Flush();
  pending_.push_back(Convert(batch, schema_.type, memory));
  pending_bytes_ += std::max(weight, batch.length);
  if (pending_bytes_ >= small_bytes) Flush();
}

void Spool::Flush() {
  if (pending_.empty()) return;
  Hold(pending_.size() == 1 ? pending_[0]
                            : Concatenate(schema_.type, pending_, context_->memory()));
  pending_.clear();
  pending_bytes_ = 0;
}

void Spool::Hold(Array batch) {
  Memory& memory = context_->memory();
  row_count_ += batch.length;
  held_bytes_ += WeightOf(batch);
  if (!spilled_ && held_bytes_ <= std::min(memory.limit() / 8, kMostHeldBytes)) {
    return held_.push_back(std::move(batch));
  }
  if (!spilled_) spilled_.emplace(schema_.type, memory);
  spilled_->Append(batch);
}

}  // namespace wimble
