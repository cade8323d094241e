// Each entry of the cache mirrors a stretch of 64 blocks, with a bit for each that has arrived.

#include "io/kept_bytes.h"

#include <algorithm>
#include <atomic>

namespace wimble {
namespace {

constexpr uint64_t kKeptBlockSize = uint64_t{16} << 10;
constexpr uint64_t kStretchSize = 64 * kKeptBlockSize;
// Half of the cache at most, so that data never pushes out the metadata that leads to it.
constexpr uint64_t kMostKept = uint64_t{128} << 20;

std::atomic<uint64_t> all_kept_size{0};

struct Mirror {
  explicit Mirror(Buffer space) : bytes(std::move(space)) { all_kept_size += bytes.size(); }
  ~Mirror() { all_kept_size -= bytes.size(); }

  const Buffer bytes;
  std::atomic<uint64_t> claimed{0};  // Blocks that a thread has begun to fill.
  std::atomic<uint64_t> filled{0};
};

struct Stretch {
  std::unique_ptr<Mirror> mirror;  // Null if there was no room.
  uint64_t size_bytes() const { return mirror ? mirror->bytes.size() : 0; }
};

// Calls `visit(mirror, range within it, its blocks, offset within range)` for each stretch that
// `range` touches. Stops, and returns false, when that does or a stretch has no mirror.
template <class Visit>
bool VisitMirrors(const DataFile& file, ByteRange range, Memory& memory, const Visit& visit) {
  for (uint64_t at = range.offset; at < range.end();) {
    const uint64_t start = at / kStretchSize * kStretchSize;
    const auto stretch = file.cache().Get({start}, Reuse::kLater, [&] {
      const uint64_t size = std::min(kStretchSize, file.input().size() - start);
      if (all_kept_size + size > std::min(kMostKept, memory.limit() / 16)) return Stretch();
      return Stretch{std::make_unique<Mirror>(memory.Allocate(size))};
    });
    const ByteRange part{at - start, std::min(range.end(), start + kStretchSize) - at};
    const uint64_t blocks = (UINT64_MAX << part.offset / kKeptBlockSize) &
                            (UINT64_MAX >> (64 - CeilDiv(part.end(), kKeptBlockSize)));
    if (!stretch->mirror || !visit(*stretch->mirror, part, blocks, at - range.offset)) return false;
    at += part.size;
  }
  return true;
}

}  // namespace

ByteRange WidenToKeep(const DataFile& file, ByteRange range) {
  const uint64_t begin = range.offset / kKeptBlockSize * kKeptBlockSize;
  const uint64_t end = std::min(RoundUp(range.end(), kKeptBlockSize), file.input().size());
  return {begin, std::max(end, range.end()) - begin};
}

void KeepBytes(const DataFile& file, uint64_t offset, Bytes bytes, Memory& memory) {
  const auto fill = [&](Mirror& mirror, ByteRange part, uint64_t blocks, uint64_t from) {
    const uint64_t own = blocks & ~mirror.claimed.fetch_or(blocks);
    for (uint64_t at = part.offset; at < part.end(); at += kKeptBlockSize) {
      if ((own >> at / kKeptBlockSize & 1) == 0) continue;
      CopyBytes(mirror.bytes.Mutable() + at, &bytes[from + at - part.offset],
                std::min(kKeptBlockSize, part.end() - at));
    }
    mirror.filled |= own;
    return true;
  };
  VisitMirrors(file, {offset, bytes.size()}, memory, fill);
}

std::optional<Buffer> FindKeptBytes(const DataFile& file, ByteRange range, Memory& memory) {
  if (!range.FitsIn(file.input().size())) return std::nullopt;
  std::optional<Buffer> copy;
  const auto take = [&](const Mirror& mirror, ByteRange part, uint64_t blocks, uint64_t to) {
    if ((mirror.filled & blocks) != blocks) return false;
    if (!copy) copy = memory.Allocate(range.size);
    CopyBytes(copy->Mutable() + to, mirror.bytes.data() + part.offset, part.size);
    return true;
  };
  if (!VisitMirrors(file, range, memory, take)) return std::nullopt;
  return copy;
}

}  // namespace wimble
