#include "scan/fragment_set.h"

namespace wimble {
namespace {

class SourceFragments final : public FragmentSet {
 public:
  explicit SourceFragments(std::shared_ptr<const Source> source) : source_(std::move(source)) {
    for (const auto& fragment : source_->fragments) {
      starts_.push_back(CheckedAdd(starts_.back(), fragment->row_count()));
      access_.remote |= fragment->traits().remote;
      access_.caller_thread_only |= fragment->traits().caller_thread_only;
    }
  }

  const Schema& schema() const override { return source_->schema; }
  Traits traits() const override { return {access_}; }
  std::span<const uint64_t> starts() const override { return starts_; }
  OpenedFragment Open(size_t index, Reuse /*reuse*/) const override {
    return {source_->fragments[index]};
  }

 private:
  std::shared_ptr<const Source> source_;
  std::vector<uint64_t> starts_{0};
  AccessTraits access_;
};

}  // namespace

uint64_t StartingRows::CountWithin(RowRange range) const {
  if (!rows) return range.size();
  const uint64_t listed = rows->CountBelow(range.end) - rows->CountBelow(range.begin);
  return are_excluded ? range.size() - listed : listed;
}

Selection StartingRows::Select(RowRange range, Memory& memory) const {
  if (!rows) return {range, memory};
  Bitmap mask = rows->ToBitmap(range, memory);
  if (are_excluded) mask.Invert();
  return {range, std::move(mask)};
}

std::unique_ptr<FragmentSet> FragmentsOf(std::shared_ptr<const Source> source) {
  return std::make_unique<SourceFragments>(std::move(source));
}

}  // namespace wimble
