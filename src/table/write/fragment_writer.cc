#include "table/write/fragment_writer.h"

#include <algorithm>

#include "array/weight.h"
#include "table/write/lineage.h"
#include "write/chunker.h"

namespace wimble::table {
namespace {

// However low max_bytes is, a file takes this many rows, or this many bytes before compression.
constexpr double kLeastFileRows = 1024;
constexpr double kLeastFileWeight = 64 << 10;

double WeightPerRow(const Array& batch) {
  const uint64_t sampled = std::min(batch.length, kStripeRows);
  return std::max(1.0, RowWeight(*batch.type) +
                           static_cast<double>(ExtraWeight(batch, {0, sampled})) / sampled);
}

}  // namespace

class FragmentWriter::State {
 public:
  State(Draft& draft, FieldList fields, DataFormat format, FragmentOptions options,
        const StopToken& stop)
      : draft_(draft),
        fields_(std::move(fields)),
        format_(std::move(format)),
        options_(std::move(options)),
        stop_(stop),
        lineage_(draft.table(), options_.lineage) {
    if (options_.max_rows == 0 || options_.max_rows >= kMaxFragmentRows) {
      throw InvalidArgumentError("a fragment must be allowed from 1 to {} rows, not {}",
                                 kMaxFragmentRows - 1, options_.max_rows);
    }
  }

  void Write(const Array& batch, std::span<const uint64_t> origins) {
    if (!origins.empty() && has_new_rows_) Complete();
    for (uint64_t first = 0; first < batch.length;) {
      const Array rest = Slice(batch, first, std::min(batch.length - first, options_.max_rows),
                               draft_.table().memory());
      if (!file_) Begin(rest);
      const uint64_t count = std::min(rest.length, NextStep());
      const auto moved = origins.empty() ? origins : origins.subspan(first, count);
      file_->Add(Slice(rest, 0, count, draft_.table().memory()), moved);
      lineage_.Add(moved);
      has_new_rows_ = origins.empty();
      first += count;
      if (file_->row_count() >= RowLimit()) Complete();
    }
    if (file_) Report(file_->row_count(), file_->size_bytes());
  }

  FragmentEntries Finish() {
    Complete();
    return std::move(fragments_);
  }

 private:
  void Begin(const Array& rows) {
    if (options_.on_begin) options_.on_begin({});
    file_.emplace(draft_, fields_, format_, stop_, options_.blobs);
    row_weight_ = WeightPerRow(rows);
  }

  // The encoders run behind, so the rows that they hold are judged by those that they have written.
  uint64_t RowLimit() const {
    const double row_bytes = file_->rows_written() != 0
                                 ? static_cast<double>(file_->size_bytes()) / file_->rows_written()
                                 : row_weight_ * shrinkage_;
    const double least = std::clamp(kLeastFileWeight / row_weight_, 1.0, kLeastFileRows);
    return static_cast<uint64_t>(
        std::min<double>(options_.max_rows, std::max(least, options_.max_bytes / row_bytes)));
  }

  uint64_t NextStep() const {
    const uint64_t limit = RowLimit();
    const uint64_t room = limit - file_->row_count();
    return limit == options_.max_rows ? room : std::min(room, kStripeRows);
  }

  void Complete() {
    if (!file_) return;
    FragmentEntry& fragment = fragments_.emplace_back();
    fragment.physical_rows = file_->row_count();
    fragment.files = {file_->Finish()};
    file_.reset();
    lineage_.MoveTo(fragment);
    has_new_rows_ = false;
    rows_ += fragment.physical_rows;
    bytes_ += fragment.files[0].size_bytes;
    shrinkage_ = fragment.files[0].size_bytes / (row_weight_ * fragment.physical_rows);
    if (options_.on_complete) options_.on_complete(fragment);
    Report(0, 0);
  }

  void Report(uint64_t open_rows, uint64_t open_bytes) const {
    if (!options_.progress) return;
    options_.progress(rows_ + open_rows, bytes_ + open_bytes, fragments_.size());
  }

  Draft& draft_;
  const FieldList fields_;
  const DataFormat format_;
  const FragmentOptions options_;
  const StopToken& stop_;
  MovedLineage lineage_;

  FragmentEntries fragments_;
  uint64_t rows_ = 0;  // These are of the complete fragments.
  uint64_t bytes_ = 0;
  double shrinkage_ = 1;  // The last one's size over its weight.

  std::optional<DataFileWriter> file_;
  double row_weight_ = 1;
  bool has_new_rows_ = false;
};

FragmentWriter::FragmentWriter(Draft& draft, FieldList fields, DataFormat format,
                               FragmentOptions options, const StopToken& stop)
    : state_(std::make_unique<State>(draft, std::move(fields), std::move(format),
                                     std::move(options), stop)) {}

FragmentWriter::~FragmentWriter() = default;

void FragmentWriter::Add(const Array& batch) { state_->Write(batch, {}); }

void FragmentWriter::Move(const Array& batch, std::span<const uint64_t> origins) {
  assert(origins.size() == batch.length);
  state_->Write(batch, origins);
}

FragmentEntries FragmentWriter::Finish() { return state_->Finish(); }

}  // namespace wimble::table
