// A Ranges segment keeps, for each run, its first ID and its first position.
//
//   IDs         100 101 102 110 111 120
//   starts      0 10 20                    from the first ID
//   positions   0 3 5 6                    the last is the size

#include "table/ids/id_segment.h"

#include <bit>
#include <numeric>

namespace wimble::table {
namespace {

// A segment's own overhead is about that of an array of this many IDs.
constexpr uint64_t kFewestInSegment = 12;

// The last of the rising numbers that is not above `value`. The first is not.
size_t LastNotAbove(const std::vector<uint32_t>& numbers, uint64_t value) {
  size_t first = 0;
  for (size_t left = numbers.size(); left > 1; left -= left / 2) {
    first += numbers[first + left / 2] <= value ? left / 2 : 0;
  }
  return first;
}

void ReadShifted(const Rows& positions, uint64_t shift, uint64_t* ids) {
  if (positions.is_range()) return std::iota(ids, ids + positions.size(), positions[0] + shift);
  shift += positions.base();
  for (const uint32_t offset : positions.offsets()) *ids++ = shift + offset;
}

class RangeSegment final : public IdSegment {
 public:
  explicit RangeSegment(RowRange ids) {
    size_ = ids.size();
    bounds_ = ids;
  }

  uint64_t size_bytes() const override { return sizeof *this; }
  void Read(Rows positions, uint64_t* ids) const override {
    ReadShifted(positions, bounds_.begin, ids);
  }
  void VisitRuns(RowRange positions, FunctionRef<void(RowRange)> visit) const override {
    visit({bounds_.begin + positions.begin, bounds_.begin + positions.end});
  }
  std::optional<uint64_t> Find(uint64_t id) const override { return id - bounds_.begin; }
};

class RangesSegment final : public IdSegment {
 public:
  // The runs rise, and their bounds span no more than 32 bits can count.
  explicit RangesSegment(std::span<const RowRange> runs) {
    bounds_ = {runs.front().begin, runs.back().end};
    starts_.reserve(runs.size());
    positions_.reserve(runs.size() + 1);
    for (const RowRange run : runs) {
      starts_.push_back(run.begin - bounds_.begin);
      positions_.push_back(size_);
      size_ += run.size();
    }
    positions_.push_back(size_);
  }

  uint64_t size_bytes() const override { return sizeof *this + 8 * positions_.size(); }

  void Read(Rows positions, uint64_t* ids) const override {
    for (size_t run = 0; !positions.empty(); ++run) {
      if (positions[0] >= positions_[run + 1]) run = LastNotAbove(positions_, positions[0]);
      const Rows within = positions.PopBelow(positions_[run + 1]);
      ReadShifted(within, Shift(run), ids);
      ids += within.size();
    }
  }

  void VisitRuns(RowRange positions, FunctionRef<void(RowRange)> visit) const override {
    for (size_t run = LastNotAbove(positions_, positions.begin); !positions.empty(); ++run) {
      const uint64_t end = std::min<uint64_t>(positions.end, positions_[run + 1]);
      visit({Shift(run) + positions.begin, Shift(run) + end});
      positions.begin = end;
    }
  }

  std::optional<uint64_t> Find(uint64_t id) const override {
    const size_t run = LastNotAbove(starts_, id - bounds_.begin);
    const uint64_t position = id - Shift(run);
    return position < positions_[run + 1] ? std::optional(position) : std::nullopt;
  }

 private:
  // From a position within the run to its ID.
  uint64_t Shift(size_t run) const { return bounds_.begin + starts_[run] - positions_[run]; }

  std::vector<uint32_t> starts_;
  std::vector<uint32_t> positions_;
};

class BitmapSegment final : public IdSegment {
 public:
  BitmapSegment(uint64_t first, Bytes bits) : first_(first), words_(CeilDiv(bits.size(), 8)) {
    CopyBytes(words_.data(), bits.data(), bits.size());
    while (!words_.empty() && words_.back() == 0) words_.pop_back();
    ranks_.reserve(words_.size() + 1);
    for (const uint64_t word : words_) {
      ranks_.push_back(size_);
      size_ += std::popcount(word);
    }
    if (size_ > UINT32_MAX) throw CorruptError("a bitmap has more row IDs than a fragment holds");
    ranks_.push_back(size_);
    if (size_ == 0) return;
    bounds_.end = first + 64 * words_.size() - std::countl_zero(words_.back());
    const size_t word = LastNotAbove(ranks_, 0);
    bounds_.begin = first + 64 * word + std::countr_zero(words_[word]);
  }

  uint64_t size_bytes() const override { return sizeof *this + 12 * ranks_.size(); }

  void Read(Rows positions, uint64_t* ids) const override {
    Walk(positions, [&](uint64_t id) { *ids++ = id; });
  }

  void VisitRuns(RowRange positions, FunctionRef<void(RowRange)> visit) const override {
    RowRange open;
    Walk(positions, [&](uint64_t id) {
      if (id != open.end) {
        if (!open.empty()) visit(open);
        open.begin = id;
      }
      open.end = id + 1;
    });
    if (!open.empty()) visit(open);
  }

  std::optional<uint64_t> Find(uint64_t id) const override {
    const uint64_t slot = id - first_;
    const uint64_t up_to = words_[slot / 64] << (63 - slot % 64);
    if (up_to >> 63 == 0) return std::nullopt;
    return ranks_[slot / 64] + std::popcount(up_to) - 1;
  }

 private:
  template <class Visit>
  void Walk(const Rows& positions, const Visit& visit) const {
    size_t word = 0;
    uint64_t rest = words_[0];  // Its lowest set bit has the position `rank`.
    uint64_t rank = 0;
    for (uint64_t i = 0; i < positions.size(); ++i) {
      const uint64_t position = positions[i];
      if (position >= ranks_[word + 1]) {
        word = position < ranks_[word + 2] ? word + 1 : LastNotAbove(ranks_, position);
        rest = words_[word];
        rank = ranks_[word];
      }
      for (; rank < position; ++rank) rest &= rest - 1;
      visit(first_ + 64 * word + std::countr_zero(rest));
    }
  }

  uint64_t first_;
  std::vector<uint64_t> words_;
  std::vector<uint32_t> ranks_;  // The set bits ahead of each word, and then all of them.
};

class ArraySegment final : public IdSegment {
 public:
  explicit ArraySegment(std::vector<uint64_t> ids)
      : ids_(std::move(ids)),
        is_rising_(std::ranges::adjacent_find(ids_, std::greater_equal()) == ids_.end()) {
    const auto [least, greatest] = std::ranges::minmax(ids_);
    size_ = ids_.size();
    bounds_ = {least, CheckedAdd(greatest, 1)};
  }

  bool is_rising() const override { return is_rising_; }
  uint64_t size_bytes() const override { return sizeof *this + 8 * ids_.capacity(); }

  void Read(Rows positions, uint64_t* ids) const override {
    for (uint64_t i = 0; i < positions.size(); ++i) ids[i] = ids_[positions[i]];
  }

  void VisitRuns(RowRange positions, FunctionRef<void(RowRange)> visit) const override {
    for (uint64_t at = positions.begin; at < positions.end;) {
      RowRange run{ids_[at], ids_[at]};
      for (; at < positions.end && ids_[at] == run.end; ++at) ++run.end;
      visit(run);
    }
  }

  std::optional<uint64_t> Find(uint64_t id) const override {
    const auto found = std::ranges::lower_bound(ids_, id);
    return *found == id ? std::optional<uint64_t>(found - ids_.begin()) : std::nullopt;
  }

 private:
  std::vector<uint64_t> ids_;
  bool is_rising_;
};

}  // namespace

IdSegmentPtr MakeBitmapSegment(uint64_t first, Bytes bits) {
  IdSegmentPtr segment = std::make_shared<BitmapSegment>(first, bits);
  return segment->size() == 0 ? nullptr : segment;
}

IdSegmentPtr MakeArraySegment(std::vector<uint64_t> ids) {
  return ids.empty() ? nullptr : std::make_shared<ArraySegment>(std::move(ids));
}

void SegmentBuilder::Add(RowRange ids) {
  if (ids.empty()) return;
  size_ = CheckedAdd(size_, ids.size());
  if (!stretch_.empty() &&
      (ids.begin < stretch_.back().end || ids.end - stretch_.front().begin > UINT32_MAX)) {
    CloseStretch();
  }
  if (!stretch_.empty() && stretch_.back().end == ids.begin) {
    stretch_.back().end = ids.end;
  } else {
    stretch_.push_back(ids);
  }
  stretch_size_ += ids.size();
}

void SegmentBuilder::Add(IdSegmentPtr segment) {
  if (!segment) return;
  size_ = CheckedAdd(size_, segment->size());
  Flush();
  segments_.push_back(std::move(segment));
}

std::vector<IdSegmentPtr> SegmentBuilder::Finish() {
  Flush();
  size_ = 0;
  return std::exchange(segments_, {});
}

void SegmentBuilder::CloseStretch() {
  if (stretch_size_ < kFewestInSegment) {
    for (const RowRange run : stretch_) {
      for (uint64_t id = run.begin; id < run.end; ++id) loose_.push_back(id);
    }
  } else {
    if (!loose_.empty()) segments_.push_back(MakeArraySegment(std::exchange(loose_, {})));
    if (stretch_.size() == 1) {
      segments_.push_back(std::make_shared<RangeSegment>(stretch_[0]));
    } else {
      segments_.push_back(std::make_shared<RangesSegment>(stretch_));
    }
  }
  stretch_.clear();
  stretch_size_ = 0;
}

void SegmentBuilder::Flush() {
  CloseStretch();
  if (!loose_.empty()) segments_.push_back(MakeArraySegment(std::exchange(loose_, {})));
}

}  // namespace wimble::table
