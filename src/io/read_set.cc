#include "io/read_set.h"

#include <algorithm>

#include "base/interleave.h"
#include "io/kept_bytes.h"

namespace wimble {
namespace {

// Bytes that nobody wants are read, up to a gap that costs about as much as another request.
constexpr uint64_t kLocalGap = uint64_t{8} << 10;
constexpr uint64_t kRemoteGap = uint64_t{1} << 20;
// From afar, all that a request brings is held for the later rounds, this far past its own offset.
constexpr uint64_t kUnchecked = uint64_t{1} << 63;
constexpr uint64_t kLargestMerge = uint64_t{16} << 20;

}  // namespace

bool ReadSet::Add(const DataFile& file, const Region& region, ByteRange part) {
  if (part.size == 0 || FindHeld(file, region.offset + part.offset, part.size)) return false;
  wanted_.push_back({&file, region, file.Cover(region, part)});
  return true;
}

bool ReadSet::Fetch() {
  if (wanted_.empty()) return false;
  std::vector<Wanted> wanted = std::exchange(wanted_, {});
  std::sort(wanted.begin(), wanted.end(), [](const Wanted& a, const Wanted& b) {
    return Place(a.file, a.cover.offset) < Place(b.file, b.cover.offset);
  });
  std::vector<std::span<const Wanted>> files;
  for (auto first = wanted.begin(); first != wanted.end();) {
    const auto last = std::find_if(first, wanted.end(),
                                   [&](const Wanted& other) { return other.file != first->file; });
    files.emplace_back(first, last);
    first = last;
  }
  InterleaveFor(memory_, StopToken(), files.size(), [&](size_t i) { FetchFromOneFile(files[i]); });
  return true;
}

void ReadSet::FetchFromOneFile(std::span<const Wanted> wanted) {
  const DataFile& file = *wanted[0].file;
  const bool is_remote = file.traits().remote;
  const bool keeps = is_remote && reuse_ == Reuse::kLater;
  const uint64_t gap = is_remote ? kRemoteGap : kLocalGap;
  std::vector<std::optional<Buffer>> at_hand(wanted.size());
  std::vector<ByteRange> merged;
  std::vector<size_t> merged_into(wanted.size());
  for (size_t i = 0; i < wanted.size(); ++i) {
    const ByteRange cover = wanted[i].cover;
    if (is_remote) at_hand[i] = FindHeld(file, kUnchecked + cover.offset, cover.size);
    if (keeps && !at_hand[i]) at_hand[i] = FindKeptBytes(file, cover, memory_);
    if (at_hand[i]) continue;
    const ByteRange range = keeps ? WidenToKeep(file, cover) : cover;
    if (merged.empty() || range.offset > merged.back().end() + gap ||
        range.end() > merged.back().offset + kLargestMerge) {
      merged.push_back(range);
    }
    merged.back().size = std::max(merged.back().size, range.end() - merged.back().offset);
    merged_into[i] = merged.size() - 1;
  }

  std::vector<Buffer> buffers;
  std::vector<ReadRequest> requests;
  for (const ByteRange& range : merged) {
    buffers.push_back(memory_.Allocate(range.size));
    requests.push_back({range.offset, {buffers.back().Mutable(), range.size}});
    bytes_read_ += range.size;
  }
  if (!requests.empty()) file.input().ReadAll(requests);
  for (size_t i = 0; is_remote && i < merged.size(); ++i) {
    if (keeps) KeepBytes(file, merged[i].offset, buffers[i].bytes(), memory_);
    if (!FindHeld(file, kUnchecked + merged[i].offset, merged[i].size)) {
      Hold(file, kUnchecked + merged[i].offset, buffers[i]);
    }
  }

  // Checking may have to fetch the checksums.
  InterleaveFor(memory_, StopToken(), wanted.size(), [&](size_t i) {
    const ByteRange cover = wanted[i].cover;
    if (FindHeld(file, cover.offset, cover.size)) return;
    const size_t request = merged_into[i];
    Buffer bytes = at_hand[i]
                       ? *std::move(at_hand[i])
                       : buffers[request].Slice(cover.offset - merged[request].offset, cover.size);
    file.Check(wanted[i].region, cover.offset, bytes.bytes(), reuse_, memory_);
    if (!FindHeld(file, cover.offset, cover.size)) Hold(file, cover.offset, std::move(bytes));
  });
}

Buffer ReadSet::Get(const DataFile& file, const Region& region, ByteRange part, size_t alignment) {
  if (part.size == 0) return memory_.Allocate(0);
  const uint64_t offset = region.offset + part.offset;
  std::optional<Buffer> bytes = FindHeld(file, offset, part.size);
  if (!bytes) {
    const ByteRange cover = file.Cover(region, part);
    Buffer covering = memory_.Allocate(cover.size);
    file.input().Read(cover.offset, {covering.Mutable(), cover.size});
    bytes_read_ += cover.size;
    file.Check(region, cover.offset, covering.bytes(), reuse_, memory_);
    bytes = covering.Slice(offset - cover.offset, part.size);
    if (holding_) Hold(file, cover.offset, std::move(covering));
  }
  const bool aligned = reinterpret_cast<uintptr_t>(bytes->data()) % alignment == 0;
  return aligned ? *std::move(bytes) : memory_.Copy(bytes->bytes());
}

std::optional<Buffer> ReadSet::FindHeld(const DataFile& file, uint64_t offset,
                                        uint64_t size) const {
  auto after = held_.upper_bound({&file, offset});
  if (after == held_.begin()) return std::nullopt;
  const auto& [place, bytes] = *--after;
  if (place.first != &file || offset + size > place.second + bytes.size()) return std::nullopt;
  return bytes.Slice(offset - place.second, size);
}

void ReadSet::Hold(const DataFile& file, uint64_t offset, Buffer bytes) {
  auto next = held_.lower_bound({&file, offset});
  while (next != held_.end() && next->first.first == &file &&
         next->first.second + next->second.size() <= offset + bytes.size()) {
    next = held_.erase(next);
  }
  held_.emplace_hint(next, Place(&file, offset), std::move(bytes));
}

}  // namespace wimble
