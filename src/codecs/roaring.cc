// The values are grouped by their high halves, and each group's low halves make a container.
//
//   u32 12346, u32 count                 or, if any container is stored as runs,
//   u16 12347, u16 count - 1, a bit for each that says whether it is
//   u16 high half, u16 size - 1          for each container
//   u32 offset                           for each, unless there are runs and fewer than four
//   the containers

#include "codecs/roaring.h"

namespace wimble {
namespace {

constexpr uint32_t kPlainCookie = 12346;
constexpr uint32_t kRunsCookie = 12347;
constexpr uint64_t kPartSpan = RoaringContainer::kSpan;

bool HasOffsets(bool has_runs, size_t count) { return !has_runs || count >= 4; }

void PutWord(uint32_t value, std::string& out) {
  out.append(reinterpret_cast<const char*>(&value), sizeof value);
}

// The low halves of the numbers of `range` whose high half is `key`.
std::pair<uint32_t, uint32_t> LowsWithin(uint64_t key, RowRange range) {
  const uint64_t base = key * kPartSpan;
  return {std::max(range.begin, base) - base, std::min(range.end - base, kPartSpan)};
}

}  // namespace

Roaring Roaring::Parse(ByteReader& in) {
  const size_t whole = in.remaining();
  const auto cookie = in.Read<uint32_t>();
  const bool has_runs = cookie % kPartSpan == kRunsCookie;
  if (!has_runs && cookie != kPlainCookie) throw CorruptError("not a Roaring bitmap");
  const uint64_t count = has_runs ? cookie / kPartSpan + 1 : in.Read<uint32_t>();
  const Bytes run_flags = in.Take(has_runs ? CeilDiv(count, 8) : 0);
  const Bytes headers = in.Take(4 * count);
  const Bytes offsets = in.Take(HasOffsets(has_runs, count) ? 4 * count : 0);

  Roaring set;
  for (uint64_t i = 0; i < count; ++i) {
    const uint32_t key = LoadAt<uint16_t>(&headers[4 * i]);
    const uint32_t size = LoadAt<uint16_t>(&headers[4 * i + 2]) + 1;
    if (i > 0 && key <= set.parts_.back().key) {
      throw CorruptError("a bitmap's containers are out of order");
    }
    if (!offsets.empty() && LoadAt<uint32_t>(&offsets[4 * i]) != whole - in.remaining()) {
      throw CorruptError("a bitmap's container is not where its offset says");
    }
    set.Push(key, RoaringContainer::Parse(in, size, has_runs && GetBit(run_flags.data(), i)));
  }
  return set;
}

Roaring Roaring::Parse(Bytes bytes) {
  ByteReader in(bytes, "a bitmap");
  return Parse(in);
}

std::string Roaring::Serialize() const {
  const size_t count = parts_.size();
  std::vector<uint8_t> run_flags(CeilDiv(count, 8));
  bool has_runs = false;
  for (size_t i = 0; i < count; ++i) {
    if (!parts_[i].lows.IsSmallestAsRuns()) continue;
    run_flags[i / 8] |= 1U << (i % 8);
    has_runs = true;
  }

  std::string out;
  if (has_runs) {
    PutWord(kRunsCookie + (count - 1) * kPartSpan, out);
    out += AsText(run_flags);
  } else {
    PutWord(kPlainCookie, out);
    PutWord(count, out);
  }
  for (const Part& part : parts_) PutWord(part.key + (part.lows.size() - 1) * kPartSpan, out);
  const size_t offsets = out.size();
  if (HasOffsets(has_runs, count)) out.resize(offsets + 4 * count);
  for (size_t i = 0; i < count; ++i) {
    if (HasOffsets(has_runs, count)) StoreAt<uint32_t>(&out[offsets + 4 * i], out.size());
    parts_[i].lows.Serialize(GetBit(run_flags.data(), i), out);
  }
  return out;
}

Roaring Roaring::OfRange(RowRange range) {
  Roaring set;
  set.AddRange(range);
  return set;
}

Roaring Roaring::Of(std::span<const uint32_t> values) {
  Roaring set;
  for (size_t first = 0, last = 0; first < values.size(); first = ++last) {
    while (last + 1 < values.size() && values[last + 1] == values[last] + uint64_t{1}) ++last;
    set.AddRange({values[first], values[last] + uint64_t{1}});
  }
  return set;
}

uint64_t Roaring::size_bytes() const {
  uint64_t total = sizeof *this + parts_.capacity() * sizeof(Part);
  for (const Part& part : parts_) total += part.lows.size_bytes();
  return total;
}

uint64_t Roaring::end() const {
  return empty() ? 0 : parts_.back().key * kPartSpan + parts_.back().lows.end();
}

size_t Roaring::Seek(uint64_t key) const {
  if (key < parts_.size() && parts_[key].key == key) return key;
  return std::ranges::partition_point(parts_, [&](const Part& part) { return part.key < key; }) -
         parts_.begin();
}

bool Roaring::Contains(uint32_t value) const {
  const size_t at = Seek(value / kPartSpan);
  return at < parts_.size() && parts_[at].key == value / kPartSpan &&
         parts_[at].lows.Contains(value % kPartSpan);
}

uint64_t Roaring::CountBelow(uint64_t value) const {
  uint64_t count = 0;
  for (const Part& part : parts_) {
    if (part.key > value / kPartSpan) break;
    count +=
        part.key < value / kPartSpan ? part.lows.size() : part.lows.CountBelow(value % kPartSpan);
  }
  return count;
}

RoaringContainer& Roaring::Provide(uint32_t key) {
  if (!parts_.empty() && parts_.back().key == key) return parts_.back().lows;
  const auto at = parts_.begin() + Seek(key);
  return (at != parts_.end() && at->key == key ? at : parts_.insert(at, {key, {}}))->lows;
}

void Roaring::Push(uint32_t key, RoaringContainer lows) {
  if (lows.size() == 0) return;
  size_ += lows.size();
  parts_.push_back({key, std::move(lows)});
}

void Roaring::Add(uint32_t value) { AddRange({value, value + uint64_t{1}}); }

void Roaring::AddRange(RowRange range) {
  if (range.empty()) return;
  if (range.end > kPartSpan * kPartSpan) throw LimitError("{} is past 32 bits", range.end - 1);
  for (uint64_t key = range.begin / kPartSpan; key * kPartSpan < range.end; ++key) {
    RoaringContainer& lows = Provide(key);
    const auto [begin, end] = LowsWithin(key, range);
    size_ -= lows.size();
    lows.AddRange(begin, end);
    size_ += lows.size();
  }
}

void Roaring::Remove(uint32_t value) {
  if (!Contains(value)) return;
  RoaringContainer one;
  one.AddRange(value % kPartSpan, value % kPartSpan + 1);
  const auto part = parts_.begin() + Seek(value / kPartSpan);
  part->lows = part->lows.Combine(one, SetOperation::kSubtract);
  if (part->lows.size() == 0) parts_.erase(part);
  --size_;
}

Roaring Roaring::Combine(const Roaring& other, SetOperation operation) const {
  Roaring result;
  auto left = parts_.begin();
  auto right = other.parts_.begin();
  while (left != parts_.end() || right != other.parts_.end()) {
    const uint32_t left_key = left == parts_.end() ? UINT32_MAX : left->key;
    const uint32_t right_key = right == other.parts_.end() ? UINT32_MAX : right->key;
    if (left_key == right_key) {
      result.Push(left_key, (left++)->lows.Combine((right++)->lows, operation));
    } else if (left_key < right_key) {
      if (operation != SetOperation::kIntersect) result.Push(left_key, left->lows);
      ++left;
    } else {
      if (operation == SetOperation::kUnite) result.Push(right_key, right->lows);
      ++right;
    }
  }
  return result;
}

Roaring Roaring::Unite(const Roaring& other) const { return Combine(other, SetOperation::kUnite); }

Roaring Roaring::Intersect(const Roaring& other) const {
  return Combine(other, SetOperation::kIntersect);
}

Roaring Roaring::Subtract(const Roaring& other) const {
  return Combine(other, SetOperation::kSubtract);
}

bool Roaring::operator==(const Roaring& other) const {
  return size_ == other.size_ && Subtract(other).empty();
}

void Roaring::VisitRuns(FunctionRef<void(RowRange)> visit) const {
  VisitRuns({0, kPartSpan * kPartSpan}, visit);
}

void Roaring::VisitRuns(RowRange range, FunctionRef<void(RowRange)> visit) const {
  if (range.empty()) return;
  RowRange open;  // A run may go on in the next container.
  for (size_t i = Seek(range.begin / kPartSpan); i < parts_.size(); ++i) {
    const uint64_t base = parts_[i].key * kPartSpan;
    if (base >= range.end) break;
    const auto [begin, end] = LowsWithin(parts_[i].key, range);
    parts_[i].lows.VisitRuns(begin, end, [&](uint32_t first, uint32_t stop) {
      if (base + first != open.end) {
        if (!open.empty()) visit(open);
        open.begin = base + first;
      }
      open.end = base + stop;
    });
  }
  if (!open.empty()) visit(open);
}

void Roaring::VisitGaps(RowRange range, FunctionRef<void(RowRange)> visit) const {
  uint64_t at = range.begin;
  VisitRuns(range, [&](RowRange run) {
    if (at < run.begin) visit({at, run.begin});
    at = run.end;
  });
  if (at < range.end) visit({at, range.end});
}

std::vector<uint32_t> Roaring::ToVector() const {
  std::vector<uint32_t> values;
  values.reserve(size_);
  VisitRuns([&](RowRange run) {
    for (uint64_t value = run.begin; value < run.end; ++value) values.push_back(value);
  });
  return values;
}

Bitmap Roaring::ToBitmap(RowRange range, Memory& memory) const {
  Bitmap bits(memory);
  bits.Reserve(range.size());
  for (size_t i = Seek(range.begin / kPartSpan); i < parts_.size() && !range.empty(); ++i) {
    const uint64_t base = parts_[i].key * kPartSpan;
    if (base >= range.end) break;
    const auto [begin, end] = LowsWithin(parts_[i].key, range);
    bits.AppendSame(false, base + begin - range.begin - bits.size());
    parts_[i].lows.AppendBits(begin, end, bits);
  }
  bits.AppendSame(false, range.size() - bits.size());
  return bits;
}

}  // namespace wimble
