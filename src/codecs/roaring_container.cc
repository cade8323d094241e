// Stored forms, all of u16s:
//   runs     their count, then for each its first value and its length less one
//   array    up to 4,096 rising values
//   bits     8 KiB, for any more

#include "codecs/roaring_container.h"

#include <algorithm>

namespace wimble {
namespace {

constexpr uint32_t kBitsBytes = RoaringContainer::kSpan / 8;
constexpr uint32_t kWordCount = kBitsBytes / 8;
constexpr uint32_t kMostInArray = kBitsBytes / 2;
constexpr uint32_t kMostRuns = kBitsBytes / 4;

template <class T>
T ApplyToBits(SetOperation operation, T left, T right) {
  if (operation == SetOperation::kUnite) return left | right;
  return left & (operation == SetOperation::kIntersect ? right : ~right);
}

void PutHalf(uint32_t value, std::string& out) {
  out += static_cast<char>(value);
  out += static_cast<char>(value >> 8);
}

}  // namespace

RoaringContainer RoaringContainer::Parse(ByteReader& in, uint32_t size, bool as_runs) {
  RoaringContainer set;
  if (!as_runs && size > kMostInArray) {
    const Bytes stored = in.Take(kBitsBytes);
    set.MakeDense();
    CopyBytes(set.words_.data(), stored.data(), stored.size());
    set.size_ = CountSetBits(set.bits(), kSpan);
  } else {
    if (!as_runs && size >= kMostRuns) set.MakeDense();
    uint32_t end = 0;
    for (uint32_t left = as_runs ? in.Read<uint16_t>() : size; left > 0; --left) {
      const uint32_t begin = in.Read<uint16_t>();
      if (begin < end) throw CorruptError("a bitmap's values are out of order");
      end = begin + 1 + (as_runs ? in.Read<uint16_t>() : 0);
      if (end > kSpan) throw CorruptError("a bitmap's run leaves its container");
      set.AddRange(begin, end);
    }
  }
  if (set.size_ != size) {
    throw CorruptError("a bitmap's container holds {} values, not {}", set.size_, size);
  }
  return set;
}

bool RoaringContainer::IsSmallestAsRuns() const {
  return 2 + 4 * CountRuns() < std::min(2 * size_, kBitsBytes);
}

void RoaringContainer::Serialize(bool as_runs, std::string& out) const {
  if (as_runs) {
    PutHalf(CountRuns(), out);
    VisitRuns(0, kSpan, [&](uint32_t begin, uint32_t end) {
      PutHalf(begin, out);
      PutHalf(end - begin - 1, out);
    });
  } else if (size_ <= kMostInArray) {
    VisitRuns(0, kSpan, [&](uint32_t begin, uint32_t end) {
      for (uint32_t value = begin; value < end; ++value) PutHalf(value, out);
    });
  } else {
    RoaringContainer dense = *this;
    dense.MakeDense();
    out += AsText({dense.bits(), kBitsBytes});
  }
}

uint64_t RoaringContainer::size_bytes() const {
  return runs_.capacity() * sizeof(Run) + words_.capacity() * sizeof(uint64_t);
}

uint32_t RoaringContainer::end() const {
  if (!is_dense()) return runs_.back().last + 1;
  uint32_t word = kWordCount - 1;
  while (words_[word] == 0) --word;
  return 64 * word + std::bit_width(words_[word]);
}

size_t RoaringContainer::Seek(uint32_t value) const {
  return std::ranges::partition_point(runs_, [&](Run run) { return run.last < value; }) -
         runs_.begin();
}

bool RoaringContainer::Contains(uint32_t value) const {
  if (is_dense()) return GetBit(bits(), value);
  const size_t at = Seek(value);
  return at < runs_.size() && runs_[at].first <= value;
}

uint32_t RoaringContainer::CountBelow(uint32_t value) const {
  if (is_dense()) return CountSetBits(bits(), value);
  uint32_t count = 0;
  for (const Run run : runs_) {
    if (run.first >= value) break;
    count += std::min<uint32_t>(run.last + 1, value) - run.first;
  }
  return count;
}

uint32_t RoaringContainer::CountRuns() const {
  if (!is_dense()) return runs_.size();
  uint32_t count = 0;
  uint64_t carry = 0;
  for (const uint64_t word : words_) {
    count += std::popcount(word & ~(word << 1 | carry));
    carry = word >> 63;
  }
  return count;
}

void RoaringContainer::SetBits(uint32_t begin, uint32_t end) {
  while (begin < end) {
    const uint32_t count = std::min(end - begin, 64 - begin % 64);
    const uint64_t mask = ~uint64_t{0} >> (64 - count) << (begin % 64);
    uint64_t& word = words_[begin / 64];
    size_ += (word & mask) == 0 ? count : std::popcount(mask & ~word);
    word |= mask;
    begin += count;
  }
}

void RoaringContainer::MakeDense() {
  if (is_dense()) return;
  words_.resize((kBitsBytes + kBufferPadding) / 8);
  size_ = 0;
  for (const Run run : std::exchange(runs_, std::vector<Run>())) SetBits(run.first, run.last + 1);
}

void RoaringContainer::AddRange(uint32_t begin, uint32_t end) {
  if (is_dense()) return SetBits(begin, end);
  // The runs that it touches melt into it.
  const bool is_last = runs_.empty() || runs_.back().last + 1U < begin;
  const auto first = is_last ? runs_.end() : runs_.begin() + Seek(begin == 0 ? 0 : begin - 1);
  auto last = first;
  for (; last != runs_.end() && last->first <= end; ++last) {
    begin = std::min<uint32_t>(begin, last->first);
    end = std::max<uint32_t>(end, last->last + 1);
    size_ -= last->last + 1 - last->first;
  }
  size_ += end - begin;
  const Run run{static_cast<uint16_t>(begin), static_cast<uint16_t>(end - 1)};
  if (first == last) {
    runs_.insert(first, run);
    if (runs_.size() >= kMostRuns) MakeDense();
  } else {
    *first = run;
    runs_.erase(first + 1, last);
  }
}

RoaringContainer RoaringContainer::CombineRuns(const RoaringContainer& other,
                                               SetOperation operation) const {
  // Edge 2i begins run i and edge 2i + 1 ends it, so a side is within a run after an odd number.
  const auto edge = [](const std::vector<Run>& runs, size_t index) -> uint32_t {
    if (index == 2 * runs.size()) return UINT32_MAX;
    return index % 2 == 0 ? runs[index / 2].first : runs[index / 2].last + 1;
  };
  RoaringContainer result;
  size_t left = 0;
  size_t right = 0;
  for (uint32_t at = 0;;) {
    const uint32_t next = std::min(edge(runs_, left), edge(other.runs_, right));
    if (next == UINT32_MAX) return result;
    if (ApplyToBits(operation, left, right) % 2 != 0) result.AddRange(at, next);
    left += edge(runs_, left) == next ? 1 : 0;
    right += edge(other.runs_, right) == next ? 1 : 0;
    at = next;
  }
}

RoaringContainer RoaringContainer::Combine(const RoaringContainer& other,
                                           SetOperation operation) const {
  if (!is_dense() && !other.is_dense()) return CombineRuns(other, operation);
  RoaringContainer result = *this;
  RoaringContainer right = other;
  result.MakeDense();
  right.MakeDense();
  for (uint32_t i = 0; i < kWordCount; ++i) {
    result.words_[i] = ApplyToBits(operation, result.words_[i], right.words_[i]);
  }
  result.size_ = CountSetBits(result.bits(), kSpan);
  if (result.size_ >= kMostRuns / 4) return result;
  RoaringContainer sparse;
  result.VisitRuns(0, kSpan, [&](uint32_t begin, uint32_t end) { sparse.AddRange(begin, end); });
  return sparse;
}

uint32_t RoaringContainer::NextBit(bool value, uint32_t from) const {
  for (; from < kSpan; from = (from | 63) + 1) {
    const uint64_t word = (value ? words_[from / 64] : ~words_[from / 64]) >> (from % 64);
    if (word != 0) return from + std::countr_zero(word);
  }
  return kSpan;
}

void RoaringContainer::VisitRuns(uint32_t begin, uint32_t end,
                                 FunctionRef<void(uint32_t, uint32_t)> visit) const {
  if (is_dense()) {
    for (uint32_t first = NextBit(true, begin); first < end;) {
      const uint32_t stop = std::min(NextBit(false, first), end);
      visit(first, stop);
      first = NextBit(true, stop);
    }
    return;
  }
  for (size_t i = Seek(begin); i < runs_.size() && runs_[i].first < end; ++i) {
    visit(std::max<uint32_t>(runs_[i].first, begin), std::min<uint32_t>(runs_[i].last + 1, end));
  }
}

void RoaringContainer::AppendBits(uint32_t begin, uint32_t end, Bitmap& bits) const {
  if (is_dense()) return bits.Append(words_.data(), begin, end - begin);
  const uint64_t shift = bits.size() - begin;
  bits.AppendSame(false, end - begin);
  VisitRuns(begin, end, [&](uint32_t first, uint32_t stop) {
    if (stop - first == 1) return bits.Set(first + shift, true);
    bits.Fill(first + shift, stop + shift, true);
  });
}

}  // namespace wimble
