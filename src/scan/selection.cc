#include "scan/selection.h"

namespace wimble {

Selection::Selection(RowRange range, Bitmap mask)
    : range_(range), count_(mask.Count()), memory_(&mask.memory()), mask_(std::move(mask)) {}

Rows Selection::rows() {
  if (is_whole()) return range_;
  if (!indices_) indices_ = mask().ToIndices();
  return {range_.begin, *indices_};
}

const Bitmap& Selection::mask() {
  if (!mask_) {
    mask_.emplace(*memory_, range_.size(), is_whole());
    if (indices_) {
      for (const uint32_t index : *indices_) mask_->Set(index, true);
    }
  }
  return *mask_;
}

void Selection::KeepOfRange(Bitmap bits) {
  if (!is_whole()) bits.And(mask());
  *this = Selection(range_, std::move(bits));
}

void Selection::KeepOfRows(Bitmap bits) {
  if (is_whole()) return KeepOfRange(std::move(bits));
  const Rows before = rows();
  Vec<uint32_t> kept = bits.ToIndices();
  for (uint32_t& index : kept) index = before[index] - range_.begin;
  count_ = kept.size();
  indices_ = std::move(kept);
  mask_.reset();
}

void Selection::Clear() {
  count_ = 0;
  indices_.emplace(*memory_);
  mask_.reset();
}

}  // namespace wimble
